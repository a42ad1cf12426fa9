"""The console's process. The main thread hears the station, and another serves the page."""

import importlib
import socket
import sys
import threading

from lineglass.console.access import Access, access_for, listen
from lineglass.console.liaison import Liaison
from lineglass.priority import LOW, give_way
from lineglass.station.node import Node


def main(node: Node) -> None:
    settings = node.station.console
    assert settings is not None
    access = access_for(settings)
    listener, liaison = listen(settings), Liaison(node)
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    print(f"{node.station.name} serves its page at http://{host}:{listener.getsockname()[1]}", file=sys.stderr)
    has_models = any(recipe.defects for recipe in node.station.all_recipes.values())
    server = threading.Thread(target=_serve, args=(liaison, access, listener, has_models), daemon=True)
    for letter in node.letters():
        liaison.hear(letter)
        if server.ident is None and liaison.has_recipes:
            server.start()
        if server.ident is not None:
            if not server.is_alive():
                return
            node.report(True, liaison.trouble)


def _serve(liaison: Liaison, access: Access, listener: socket.socket, preload_models: bool) -> None:
    """Requests wait at the listening socket while this loads, so the station's start need not."""
    give_way(LOW)
    import cv2
    import uvicorn

    from lineglass.console.app import make_app

    app = make_app(liaison, access)
    cv2.setNumThreads(1)
    if preload_models:
        importlib.import_module("lineglass.defects.model")
    config = uvicorn.Config(
        app, log_config=None, log_level="error", ws="none", lifespan="off", proxy_headers=False, server_header=False
    )
    uvicorn.Server(config).run([listener])
