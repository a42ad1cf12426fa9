"""Who may reach the console: where it listens, by which names, and with which password."""

import os
import socket
from contextlib import suppress
from typing import NamedTuple

from lineglass.console.settings import ConsoleSettings
from lineglass.ports import bind_cause, open_listener
from lineglass_drivers.errors import InputError
from lineglass_drivers.hosts import is_loopback

PASSWORD_VARIABLE = "LINEGLASS_CONSOLE_PASSWORD"
LEAST_PASSWORD = 8
USUAL_PORT = 8080
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Access(NamedTuple):
    names: frozenset[str]
    """What a Host header may say, besides the address that the request arrived at."""
    password: str | None


def access_for(settings: ConsoleSettings) -> Access:
    password = os.environ.get(PASSWORD_VARIABLE) or settings.password
    names = {*LOOPBACK_NAMES, *settings.hostnames}
    if not is_loopback(settings.host.lower()):
        names |= {socket.gethostname(), settings.host} - {"0.0.0.0", "::"}
        if not password:
            raise InputError(
                f"the page would be open to the network on {settings.host}: set password in [console], "
                f"or {PASSWORD_VARIABLE} in the environment, or listen on 127.0.0.1"
            )
    if password is not None and len(password) < LEAST_PASSWORD:
        raise InputError(f"the console's password needs at least {LEAST_PASSWORD} characters")
    return Access(frozenset(name.lower() for name in names), password)


def listen(settings: ConsoleSettings) -> socket.socket:
    try:
        listener = _bind(settings)
    except OSError as error:
        cause = bind_cause(error)
        raise InputError(
            f"cannot serve the page on {settings.host}:{settings.port or USUAL_PORT}: {cause}; "
            "give another address with --console or in [console]"
        ) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _bind(settings: ConsoleSettings) -> socket.socket:
    if settings.port is None:
        with suppress(OSError):
            return open_listener(settings.host, USUAL_PORT)
    return open_listener(settings.host, settings.port or 0)
