"""Messages and pixels as ZeroMQ frames."""

import secrets
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import zmq
from pydantic import ValidationError

from lineglass.station.messages import Message, Picture
from lineglass_drivers.frame import Image

Socket = zmq.Socket[bytes]
Payload = bytes | memoryview | Image
LOOPBACK = "tcp://127.0.0.1:*"
_IN, _NOW, _MORE = int(zmq.POLLIN), int(zmq.NOBLOCK), int(zmq.NOBLOCK | zmq.SNDMORE)


class Letter(NamedTuple):
    message: Message
    payload: memoryview


def make_socket(kind: int) -> Socket:
    socket: Socket = zmq.Context.instance().socket(kind)
    socket.linger = 0
    return socket


def bind_locally(socket: Socket) -> str:
    """Linux's abstract sockets cost a quarter less than loopback TCP, and leave no file behind."""
    socket.bind(f"ipc://@lineglass-{secrets.token_hex(8)}" if sys.platform == "linux" else LOOPBACK)
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


def pack(secret: str, message: Message, payload: Payload = b"") -> list[Any]:
    """Two parts: the secret, the kind and the JSON, a line each; then the payload.

    Pixels are sent without a copy, so they must not change afterwards.
    """
    return [f"{secret}\n{type(message).__name__}\n{message.model_dump_json()}".encode(), payload]


def secret_of(parts: Sequence[zmq.Frame]) -> bytes:
    return parts[0].bytes.partition(b"\n")[0]


def unpack(secret: str, parts: Sequence[zmq.Frame]) -> Letter | None:
    """Return None for anything but a well-formed message of this run of this station."""
    match parts[0].bytes.split(b"\n", 2) if len(parts) == 2 else None:
        case [borne, kind, body] if borne == secret.encode() and kind in Message.kinds:
            with suppress(ValidationError):
                return Letter(Message.kinds[kind].model_validate_json(body), parts[1].buffer)
    return None


def has_mail(socket: Socket, timeout_s: float) -> bool:
    """`Socket.poll`, without building a poller each time."""
    return bool(zmq.zmq_poll([(socket, _IN)], round(1000 * max(0, timeout_s))))


def receive(socket: Socket) -> list[zmq.Frame]:
    """`recv_multipart` without a copy, and without asking the socket twice whether more follows."""
    parts = [socket.recv(copy=False)]
    while parts[-1].more:
        parts.append(socket.recv(copy=False))
    return parts


def send(socket: Socket, parts: Sequence[Any]) -> None:
    """`send_multipart` without waiting, and without its checks, which take longer than sending."""
    for part in parts[:-1]:
        socket.send(part, _MORE)
    socket.send(parts[-1], _NOW, copy=False)


def pixels_of(picture: Picture, payload: memoryview) -> Image:
    return np.frombuffer(payload, picture.dtype).reshape(picture.shape)
