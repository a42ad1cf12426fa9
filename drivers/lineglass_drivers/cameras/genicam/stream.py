"""An open camera: its nodes and its queue of buffers."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from genicam import genapi, gentl

from lineglass_drivers.cameras.base import CameraError
from lineglass_drivers.cameras.genicam.accounts import ArrivalClock
from lineglass_drivers.cameras.genicam.buffers import Delivery, read_buffer
from lineglass_drivers.cameras.genicam.nodes import Nodes, configure
from lineglass_drivers.cameras.genicam.producers import FoundCamera
from lineglass_drivers.cameras.settings import GenicamSettings

DEVICE_ERRORS = (gentl.GenericException, genapi.GenericException)


class Stream:
    def __init__(self, acquirer: Any, settings: GenicamSettings) -> None:
        self._acquirer = acquirer
        data_stream = acquirer.data_streams[0]
        # harvesters' fetches spin on the wall clock, hold the GIL as they wait, and show an incomplete buffer as a
        # timeout. The GenTL event behind them answers at once and hides nothing.
        self._new_buffer = acquirer._new_buffer_event_monitor_dict[data_stream]
        self.nodes = Nodes(acquirer.remote_device.node_map, data_stream.node_map)
        self._geometry = configure(self.nodes, settings)
        self.buffers: int = max(settings.buffers, acquirer.min_num_buffers)
        acquirer.num_buffers = self.buffers
        self._start()

    def restart(self) -> None:
        """Discard every frame that waits or is on its way."""
        self._acquirer.stop()
        self._start()

    def poll(self) -> tuple[Delivery, float] | None:
        """The oldest waiting frame and when it arrived. Its buffer is back in the queue by then."""
        asked_s = time.monotonic()
        try:
            self._new_buffer.update_event_data(0)
        except gentl.TimeoutException:
            self._clock.note_empty(asked_s)
            return None
        buffer = self._new_buffer.buffer
        try:
            delivery = read_buffer(buffer, self._geometry)
            return delivery, self._clock.arrival_s(delivery.camera_s, time.monotonic())
        finally:
            buffer.parent.queue_buffer(buffer)

    def check_presence(self) -> None:
        """Producers report no unplugging, but a read that goes past the cache to the camera fails."""
        self.nodes.require("Width").get_value(False, True)

    def _start(self) -> None:
        self._clock = ArrivalClock(self.buffers, time.monotonic())
        self._acquirer.start()


@contextmanager
def open_stream(camera: FoundCamera, settings: GenicamSettings) -> Iterator[Stream]:
    interrupt = signal.getsignal(signal.SIGINT)
    try:
        acquirer = camera.harvester.create(camera.device_info)
    except (gentl.AccessDeniedException, gentl.ResourceInUseException) as error:
        raise CameraError(f"camera {camera} is in use by another program") from error
    finally:
        if threading.current_thread() is threading.main_thread() and interrupt is not None:
            signal.signal(signal.SIGINT, interrupt)  # harvesters has put in its own, which swallows Ctrl-C.
    try:
        with acquirer:
            try:
                yield Stream(acquirer, settings)
            finally:
                with suppress(*DEVICE_ERRORS):  # A camera that is gone cannot be stopped, yet must be released.
                    acquirer.stop()
    finally:
        camera.harvester.image_acquirers.clear()  # Or a failed release is tried again, and the producer stays open.
