"""One module a process, each with a plain `main(node)`."""
