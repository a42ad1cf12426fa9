"""A process's one inbox, and its lines to the inboxes of the others."""

import threading
from collections.abc import Iterable
from contextlib import suppress

import zmq

from lineglass.station import wire
from lineglass.station.messages import Message
from lineglass.station.wire import Letter, Payload, Socket

QUEUE_MESSAGES = 10_000  # of a few kilobytes; pixels are sent only against credit or on request


class Mailbox:
    """Any thread may send; one thread receives. Sending never waits."""

    def __init__(self, secret: str) -> None:
        self.secret = secret
        self.inbox = wire.make_socket(zmq.PULL)
        self.address = wire.bind_locally(self.inbox)
        self.addresses: dict[str, str] = {}
        self._lines: dict[str, Socket] = {}
        self._lock = threading.Lock()

    def learn(self, addresses: dict[str, str]) -> None:
        """Take the current addresses. What was queued for a process that has since died is dropped."""
        with self._lock:
            for name in [name for name in self._lines if addresses.get(name) != self.addresses[name]]:
                self._lines.pop(name).close()
            self.addresses = addresses

    def send(self, to: str, message: Message, payload: Payload = b"") -> bool:
        """Return False if there is no such process, or its queue is full."""
        return self.send_each([to], message, payload) == 1

    def send_each(self, names: Iterable[str], message: Message, payload: Payload = b"") -> int:
        """Serialise the message once, if anyone is there to hear it. Return how many processes it went to."""
        parts, sent = None, 0
        with self._lock:
            for name in filter(self.addresses.__contains__, names):
                parts = parts or wire.pack(self.secret, message, payload)
                with suppress(zmq.Again):
                    wire.send(self._line_to(name), parts)
                    sent += 1
        return sent

    def receive(self, timeout_s: float) -> Letter | None:
        return wire.unpack(self.secret, wire.receive(self.inbox)) if wire.has_mail(self.inbox, timeout_s) else None

    def close(self) -> None:
        self.learn({})
        self.inbox.close()

    def _line_to(self, name: str) -> Socket:
        if name not in self._lines:
            line = self._lines[name] = wire.make_socket(zmq.PUSH)
            line.sndhwm = QUEUE_MESSAGES
            line.connect(self.addresses[name])
        return self._lines[name]
