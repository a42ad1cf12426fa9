"""Listen on a TCP port of this computer, or ask whether it is free."""

import socket


def open_listener(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def bind_cause(error: OSError) -> str:
    """The system's words, without the address that Python appends to them."""
    return str(error.strerror).partition(" (")[0]


def bind_problem(host: str, port: int) -> str | None:
    """Why a server could not listen there, or None if it could."""
    try:
        open_listener(host, port).close()
    except OSError as error:
        return bind_cause(error)
    return None


def free_port(preferred: int) -> int:
    """That port of the loopback address if it is free, or else another."""
    with socket.create_server(("127.0.0.1", 0 if bind_problem("127.0.0.1", preferred) else preferred)) as server:
        return int(server.getsockname()[1])
