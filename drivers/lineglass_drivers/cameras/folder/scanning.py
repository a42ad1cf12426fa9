"""List a watched folder at a cost that stays small however many files it holds."""

import logging
import math
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from lineglass_drivers.images import is_image_name, is_searched_folder

log = logging.getLogger(__name__)

CPU_SHARE = 0.04
"""Of one core, for each of the two kinds of scan."""


class Stamp(NamedTuple):
    """What changes when a file is saved again."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_size, status.st_mtime_ns)


class Scanner:
    """Change events do not cross all network shares, so the folder is listed.

    A quick scan looks only at names that are new. A full scan also finds known files that were saved again.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._next_quick_s = self._next_full_s = -math.inf
        self._locked: set[str] = set()

    def changes(self, known: Mapping[str, Stamp]) -> dict[str, Stamp]:
        """Images that differ from `known`, by their path within the folder; none if no scan is due.

        Raises `OSError` if the folder cannot be listed.
        """
        began_s, began_cpu_s = time.monotonic(), time.thread_time()
        if began_s < self._next_quick_s:
            return {}
        full = began_s >= self._next_full_s
        changed = {}
        for name, entry in self._images(str(self._folder), ""):
            if full or name not in known:
                try:
                    stamp = Stamp.of(entry.stat())
                except OSError:  # Deleted or renamed since it was listed.
                    continue
                if stamp != known.get(name):
                    changed[name] = stamp

        ended_s = time.monotonic()
        # On a share a scan costs the network's time, not the processor's.
        rest_s = max((time.thread_time() - began_cpu_s) / CPU_SHARE, ended_s - began_s)
        if full:
            self._next_full_s = ended_s + rest_s
        else:
            self._next_quick_s = ended_s + rest_s
        return changed

    def _images(self, folder: str, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        subfolders = []
        with os.scandir(folder) as listing:
            for entry in listing:
                if not entry.is_dir(follow_symlinks=False):
                    if is_image_name(entry.name):
                        yield prefix + entry.name, entry
                elif is_searched_folder(entry.name):
                    subfolders.append(entry)
        for entry in subfolders:
            try:
                yield from self._images(entry.path, f"{prefix}{entry.name}/")
            except OSError as error:
                if entry.path not in self._locked:
                    log.warning("%s: cannot be watched: %s", entry.path, error.strerror)
                self._locked.add(entry.path)
