"""Both ends of the link between a station and a worker on another host."""

import logging
from typing import NoReturn

import zmq
from zmq.utils.monitor import recv_monitor_message

from lineglass import __version__
from lineglass.station import keys, wire
from lineglass.station.settings import Remote
from lineglass.station.wire import Socket
from lineglass_drivers.errors import InputError

log = logging.getLogger(__name__)

RELEASE = f"lineglass {__version__}"
"""Takes the place of a station's secret, since another release could find other things in the same frame."""

HEARTBEAT_MS = 200
DESK_PATIENCE_MS = 1000
WORKER_PATIENCE_MS = 10_000  # a large frame on a slow link holds the heartbeats back
MAX_FINDINGS_BYTES = 16_000_000
REFUSALS = 5  # handshakes that break off in a row, which is how a station answers to another station's key


def open_desk(settings: Remote) -> Socket:
    socket = wire.make_socket(zmq.ROUTER)
    socket.heartbeat_ivl, socket.heartbeat_timeout = HEARTBEAT_MS, DESK_PATIENCE_MS
    socket.maxmsgsize = MAX_FINDINGS_BYTES
    keys.secure_desk(socket, settings.keys)
    try:
        socket.bind(settings.endpoint)
    except zmq.ZMQError as error:
        raise InputError(f"cannot serve workers on {settings.endpoint}: {zmq.strerror(error.errno or 0)}") from None
    return socket


def work_for(settings: Remote) -> NoReturn:
    """Inspect frames for the station at `settings.endpoint`, and find it again whenever it has been away."""
    from lineglass.station.worker import Worker

    desk = wire.make_socket(zmq.DEALER)
    desk.heartbeat_ivl, desk.heartbeat_timeout = HEARTBEAT_MS, WORKER_PATIENCE_MS
    desk.connect_timeout, desk.immediate = DESK_PATIENCE_MS, True
    keys.secure_worker(desk, settings.keys)
    link = _Link(desk.get_monitor_socket(), settings.endpoint)
    try:
        desk.connect(settings.endpoint)
    except zmq.ZMQError:
        raise InputError(f"{settings.endpoint!r} is not an endpoint such as tcp://192.168.0.20:5600") from None
    worker = Worker(RELEASE)
    while True:
        worker.step(desk)
        link.watch()


class _Link:
    def __init__(self, monitor: Socket, endpoint: str) -> None:
        self._monitor, self._endpoint = monitor, endpoint
        self._joined, self._refusals = False, 0
        log.warning("looking for the station at %s", endpoint)

    def watch(self) -> None:
        while self._monitor.poll(0):
            match recv_monitor_message(self._monitor)["event"]:
                case zmq.EVENT_HANDSHAKE_SUCCEEDED:
                    self._joined, self._refusals = True, 0
                    log.warning("joined the station")
                case zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                    raise InputError("the station does not know this worker's key; copy its worker folder here again")
                case zmq.EVENT_DISCONNECTED if self._joined:
                    self._joined = False
                    log.warning("lost the station; looking for it again")
                case zmq.EVENT_DISCONNECTED:
                    self._refusals += 1
                    if self._refusals >= REFUSALS:
                        raise InputError(
                            f"{self._endpoint} refuses the handshake: station.key is not this station's key"
                        )
