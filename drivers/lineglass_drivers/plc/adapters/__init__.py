"""One module a protocol, each with a context manager `serve(settings, exchange)` that runs it on its own thread."""
