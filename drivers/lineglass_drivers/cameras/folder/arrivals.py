"""Wait for new files to be complete, and decode them."""

import threading
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from lineglass_drivers.cameras.base import CameraError
from lineglass_drivers.cameras.folder.scanning import Scanner, Stamp
from lineglass_drivers.cameras.footage import image_frame
from lineglass_drivers.cameras.settings import FolderSettings
from lineglass_drivers.frame import Frame, Unreadable

TICK_S = 0.05


@dataclass(frozen=True)
class Arrival:
    name: str
    stamp: Stamp
    frame: Frame | Unreadable


@dataclass
class _Candidate:
    stamp: Stamp
    unchanged_since_s: float
    """By our own clock: a share's may be hours off."""
    read_at_s: float


class Arrivals:
    """A file arrives when it has stayed unchanged for a while, decodes, and is still unchanged afterwards."""

    def __init__(self, settings: FolderSettings, known: dict[str, Stamp]) -> None:
        self._settings = settings
        self._known = known
        self._scanner = Scanner(settings.path)
        self._candidates: dict[str, _Candidate] = {}

    def watch(self, stopping: threading.Event) -> Generator[Arrival, None, None]:
        while not stopping.is_set():
            try:
                changes = self._scanner.changes(self._known)
            except OSError as error:
                raise folder_error(self._settings, error) from error
            for name, stamp in changes.items():
                self._note(name, stamp)
            yield from self._complete_files()
            stopping.wait(TICK_S)

    def _note(self, name: str, stamp: Stamp) -> None:
        if name not in self._candidates or self._candidates[name].stamp != stamp:
            now_s = time.monotonic()
            self._candidates[name] = _Candidate(stamp, now_s, now_s + self._settings.quiet_s)

    def _complete_files(self) -> Iterator[Arrival]:
        now_s = time.monotonic()
        due = [(seen.stamp.modified_ns, name) for name, seen in self._candidates.items() if seen.read_at_s <= now_s]
        for _, name in sorted(due):
            if not self._is_unchanged(name):
                continue
            frame = image_frame(self._settings.path / name)
            if not self._is_unchanged(name):
                continue
            candidate = self._candidates[name]
            if isinstance(frame, Unreadable) and now_s < candidate.unchanged_since_s + self._settings.give_up_s:
                candidate.read_at_s = time.monotonic() + self._settings.quiet_s
                continue
            del self._candidates[name]
            self._known[name] = candidate.stamp
            yield Arrival(name, candidate.stamp, frame)

    def _is_unchanged(self, name: str) -> bool:
        try:
            stamp = Stamp.of((self._settings.path / name).stat())
        except OSError:
            del self._candidates[name]
            return False
        unchanged = stamp == self._candidates[name].stamp
        self._note(name, stamp)
        if stamp == self._known.get(name):  # Windows listings can lag behind the file itself.
            del self._candidates[name]
            return False
        return unchanged


def folder_error(settings: FolderSettings, error: OSError) -> CameraError:
    return CameraError(f"{settings.path}: the watched folder cannot be read: {error.strerror}")
