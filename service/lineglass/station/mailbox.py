"""A process's one inbox, and its lines to the inboxes of the others."""

import threading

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
        self.address = wire.bind_loopback(self.inbox)
        self._watched = [(self.inbox, int(zmq.POLLIN))]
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
        with self._lock:
            if to not in self.addresses:
                return False
            if to not in self._lines:
                line = self._lines[to] = wire.make_socket(zmq.PUSH)
                line.sndhwm = QUEUE_MESSAGES
                line.connect(self.addresses[to])
            try:
                wire.send(self._lines[to], wire.pack(self.secret, message, payload))
            except zmq.Again:
                return False
            return True

    def receive(self, timeout_s: float) -> Letter | None:
        if not zmq.zmq_poll(self._watched, round(1000 * max(0, timeout_s))):
            return None
        return wire.unpack(self.secret, self.inbox.recv_multipart(copy=False))

    def close(self) -> None:
        self.learn({})
        self.inbox.close()
