"""Name the files of a rotating folder, and keep it under its quota."""

import io
import logging
import re
import shutil
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

from lineglass_drivers.recording.layout import SUFFIX
from lineglass_drivers.recording.records import written_by_lineglass
from lineglass_drivers.recording.settings import MB, RecordingSettings

log = logging.getLogger(__name__)

RESERVE_BYTES = 500 * MB
"""Of the disk, left to the history and the system."""

# The serial number comes first, so that a stepped wall clock cannot reorder the files.
_NAME = re.compile(rf"lineglass-(\d{{8}})-\d{{8}}T\d{{6}}Z{re.escape(SUFFIX)}")


def begin_next_file(settings: RecordingSettings, needed_bytes: int) -> io.FileIO:
    """Delete the oldest recordings until a full file (of `needed_bytes` at least) fits quota and disk; create it."""
    settings.folder.mkdir(parents=True, exist_ok=True)
    numbered = {int(ours[1]): path for path in settings.folder.iterdir() if (ours := _NAME.fullmatch(path.name))}
    oldest_first = [path for _, path in sorted(numbered.items()) if not path.is_symlink() and path.is_file()]
    sizes = {path: path.stat().st_size for path in oldest_first}
    file_bytes, used_bytes = max(settings.file_mb * MB, needed_bytes), sum(sizes.values())
    over_quota = used_bytes + file_bytes - settings.quota_mb * MB
    over_disk = file_bytes + RESERVE_BYTES - shutil.disk_usage(settings.folder).free
    # A disk that something else has filled does not cost the last frames, even after restarts that recorded little.
    _trim(sizes, max(over_quota, min(over_disk, used_bytes - _newest_bytes(sizes, at_least=file_bytes / 2))))
    name = f"lineglass-{max(numbered, default=0) + 1:08d}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}{SUFFIX}"
    return io.FileIO(settings.folder / name, "x")


def _newest_bytes(sizes: dict[Path, int], at_least: float) -> int:
    """The size of the fewest newest files that hold this much, or of all."""
    totals = accumulate(reversed(sizes.values()))
    return next((total for total in totals if total >= at_least), sum(sizes.values()))


def _trim(sizes: dict[Path, int], excess: float) -> None:
    for path, size in sizes.items():
        if excess <= 0:
            return
        try:
            if written_by_lineglass(path):
                path.unlink()
            excess -= size  # Someone else's file does not count against the quota.
        except OSError as error:  # Windows keeps a file that is open in a viewer.
            log.warning("%s: cannot be deleted to make room: %s", path, error.strerror)
