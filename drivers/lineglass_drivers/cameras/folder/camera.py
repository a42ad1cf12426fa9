"""A watched folder behind the common interface."""

import logging
import os
import sqlite3
import time
from dataclasses import replace

from lineglass_drivers.cameras.base import Camera, CameraError
from lineglass_drivers.cameras.folder.arrivals import Arrival, Arrivals, folder_error
from lineglass_drivers.cameras.folder.ledger import Ledger, default_ledger_path
from lineglass_drivers.cameras.folder.scanning import Scanner, Stamp
from lineglass_drivers.cameras.read_ahead import ReadAhead
from lineglass_drivers.cameras.settings import FolderSettings
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame, Unreadable

log = logging.getLogger(__name__)


class FolderCamera(Camera):
    """Delivers each saved image once. One that was delivered and never settled comes again after a restart."""

    origin = FolderSettings.origin
    waits = FolderSettings.waits

    def __init__(self, settings: FolderSettings) -> None:
        self._settings = settings
        self._ledger = Ledger(settings.ledger or default_ledger_path(settings.path))
        self._arrivals: ReadAhead[Arrival] | None = None
        self._delivered: dict[str, Stamp] | None = None
        self._unsettled: dict[str, list[tuple[str, Stamp]]] = {}
        self._unrecorded: dict[str, Stamp] = {}

    def open(self) -> None:
        self.close()
        try:
            os.scandir(self._settings.path).close()
            if self._delivered is None:
                self._delivered = self._measured_before()
        except NotADirectoryError as error:
            raise InputError(f"{self._settings.path}: not a folder") from error
        except OSError as error:
            raise folder_error(self._settings, error) from error
        self._arrivals = ReadAhead(Arrivals(self._settings, dict(self._delivered)).watch)

    def close(self) -> None:
        if self._arrivals:
            self._arrivals.stop()
        self._arrivals = None
        self._record()
        self._ledger.close()

    def trigger(self) -> None:
        """The tester decides when an image is taken."""

    def grab(self, timeout_s: float) -> Frame | Unreadable | None:
        if not self._arrivals or self._delivered is None:
            raise CameraError("the folder is not being watched")
        arrival = self._arrivals.peek(timeout_s)
        if arrival is None:
            return None
        self._arrivals.advance()
        frame = arrival.frame
        self._delivered[arrival.name] = arrival.stamp
        self._unsettled.setdefault(frame.source, []).append((arrival.name, arrival.stamp))
        return replace(frame, taken_s=time.monotonic()) if isinstance(frame, Frame) else frame

    def settle(self, source: str) -> None:
        versions = self._unsettled.pop(source, [])
        if not versions:
            return
        (name, stamp), *later = versions
        if later:
            self._unsettled[source] = later
        self._unrecorded[name] = stamp
        self._record()

    def _record(self) -> None:
        if not self._unrecorded:
            return
        try:
            self._ledger.record(self._unrecorded)
        except (sqlite3.Error, OSError) as error:
            log.warning("%s: %s; until it can be written, a restart measures files again", self._ledger.path, error)
        else:
            self._unrecorded = {}

    def _measured_before(self) -> dict[str, Stamp]:
        try:
            measured = self._ledger.read()
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"{self._ledger.path}: cannot keep the ledger of watched files there: {error}") from error
        if measured is not None:
            return measured
        skipped = Scanner(self._settings.path).changes({}) if self._settings.existing == "skip" else {}
        try:
            self._ledger.record(skipped)
        except sqlite3.Error as error:
            raise CameraError(f"{self._ledger.path}: the ledger of watched files cannot be written: {error}") from error
        return skipped
