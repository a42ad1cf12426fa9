"""What the servers share: a thread with an event loop, and a port that admits only allowed peers."""

import asyncio
import errno
import math
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager

from lineglass_drivers.errors import InputError
from lineglass_drivers.plc.exchange import Exchange
from lineglass_drivers.plc.settings import ServerSettings

MAX_CONNECTIONS = 16
CURES = {
    errno.EADDRINUSE: "stop the program that has this port, or choose another",
    errno.EACCES: "ports below 1024 need a privilege, so grant it or choose a higher port",
    errno.EADDRNOTAVAIL: "host must be an address of this computer, not the PLC's",
}

Conversation = Callable[[asyncio.StreamReader], AsyncIterator[bytes]]
"""Yields the reply to each request on one connection, and ends to hang up."""


@contextmanager
def on_own_thread(server: AbstractAsyncContextManager[None], settings: ServerSettings) -> Iterator[None]:
    """Keep `server` entered on a new thread's event loop. A failure to start is raised on the caller's thread."""
    started: Future[None] = Future()
    stop: Future[None] = Future()

    async def run() -> None:
        try:
            async with server:
                started.set_result(None)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    thread = threading.Thread(target=lambda: asyncio.run(run()), name="plc-link", daemon=True)
    thread.start()
    try:
        if isinstance(error := started.exception(), OSError | UnicodeError):
            raise InputError(f"cannot listen for the PLC on {settings.host}:{settings.port}: {_explain(error)}")
        started.result()
        yield
    finally:
        stop.set_result(None)
        thread.join()


def _explain(error: Exception) -> str:
    code = getattr(error, "errno", None)
    return f"{os.strerror(code)}; {CURES[code]}" if code in CURES else str(error)


class Peers:
    """The open connections of one port: only from allowed peers, and only so many."""

    def __init__(self, settings: ServerSettings, exchange: Exchange) -> None:
        self._settings = settings
        self._exchange = exchange
        self._heard_s: dict[asyncio.WriteTransport, float] = {}

    def admit(self, transport: asyncio.WriteTransport) -> bool:
        """Say whether a new connection may stay, and close it if not."""
        peer = transport.get_extra_info("peername")
        if peer is None or not self._settings.allows(peer[0]):
            if peer:
                self._exchange.report(f"refused {peer[0]}, which is not in allowed_peers")
            self.drop(transport)
            return False
        if len(self._heard_s) >= MAX_CONNECTIONS:
            # Each power cut of a PLC leaves a dead connection behind, and those must never lock it out.
            self.drop(min(self._heard_s, key=self._heard_s.__getitem__))
        self._heard_s[transport] = -math.inf
        return True

    def heard(self, transport: asyncio.WriteTransport) -> None:
        if transport in self._heard_s:
            self._heard_s[transport] = time.monotonic()

    def drop(self, transport: asyncio.WriteTransport) -> None:
        self._heard_s.pop(transport, None)
        transport.abort()


@asynccontextmanager
async def listen(settings: ServerSettings, exchange: Exchange, converse: Conversation) -> AsyncIterator[None]:
    """Hold a conversation with each allowed peer."""
    peers = Peers(settings, exchange)

    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if not peers.admit(writer.transport):
            return
        try:
            async for reply in converse(reader):
                peers.heard(writer.transport)
                writer.write(reply)
                await writer.drain()
                await asyncio.sleep(0)  # A peer with a backlog of requests takes turns with the others.
        except (OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            pass  # The peer has gone, or the link is closing.
        finally:
            peers.drop(writer.transport)

    server = await asyncio.start_server(attend, settings.host, settings.port)
    try:
        yield
    finally:
        server.close()
