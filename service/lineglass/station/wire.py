"""Messages and pixels as ZeroMQ frames."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import zmq
from pydantic import ValidationError

from lineglass.station.messages import Message, Picture
from lineglass_drivers.frame import Image

Socket = zmq.Socket[bytes]
Payload = bytes | memoryview | Image
LOOPBACK = "tcp://127.0.0.1:*"
_NOW, _MORE = int(zmq.NOBLOCK), int(zmq.NOBLOCK | zmq.SNDMORE)


class Letter(NamedTuple):
    message: Message
    payload: memoryview


def make_socket(kind: int) -> Socket:
    socket: Socket = zmq.Context.instance().socket(kind)
    socket.linger = 0
    return socket


def bind_loopback(socket: Socket) -> str:
    socket.bind(LOOPBACK)
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


def pack(secret: str, message: Message, payload: Payload = b"") -> list[Any]:
    """Pixels are sent without a copy, so they must not change afterwards."""
    return [secret.encode(), type(message).__name__.encode(), message.model_dump_json().encode(), payload]


def unpack(secret: str, parts: Sequence[zmq.Frame]) -> Letter | None:
    """Return None for anything but a well-formed message of this run of this station."""
    if len(parts) != 4 or parts[0].bytes != secret.encode() or (kind := Message.kinds.get(parts[1].bytes)) is None:
        return None
    try:
        return Letter(kind.model_validate_json(parts[2].bytes), parts[3].buffer)
    except ValidationError:
        return None


def send(socket: Socket, parts: Sequence[Any]) -> None:
    """`send_multipart` without waiting, and without its checks, which take longer than sending."""
    for part in parts[:-1]:
        socket.send(part, _MORE)
    socket.send(parts[-1], _NOW, copy=False)


def pixels_of(picture: Picture, payload: memoryview) -> Image:
    return np.frombuffer(payload, picture.dtype).reshape(picture.shape)
