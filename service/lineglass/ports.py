"""Ask whether a TCP port of this computer is free."""

import socket


def bind_problem(host: str, port: int) -> str | None:
    """Why a server could not listen there, or None if it could."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        return str(error.strerror).partition(" (")[0]
    return None


def free_port(preferred: int) -> int:
    """That port of the loopback address if it is free, or else another."""
    with socket.create_server(("127.0.0.1", 0 if bind_problem("127.0.0.1", preferred) else preferred)) as server:
        return int(server.getsockname()[1])
