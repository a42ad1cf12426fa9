"""The frame that every camera delivers."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Image = NDArray[Any]
"""Grey (rows, columns) or BGR (rows, columns, 3); uint8, or uint16 with white at 65535 whatever the sensor's depth."""


@dataclass(frozen=True)
class Frame:
    pixels: Image
    source: str
    """A file's path, or the camera's name and frame id."""
    taken_s: float
    """When it was taken, by `time.monotonic`."""
    bit_depth: int = 8
    """How many of each pixel's high bits the sensor filled."""
    lost_before: int = 0
    """Frames that the camera took since the previous one and that never arrived whole."""
    recorded_s: float | None = None
    """When it was taken by the clock of its recording, video or simulated belt. Things move by this clock."""
    exposed_after_s: float | None = None
    """Where `taken_s` is only its arrival: a time, on the same clock, before which its exposure had not begun."""


@dataclass(frozen=True)
class Unreadable:
    """A part whose picture cannot be decoded. It gets a verdict all the same."""

    source: str
    error: str
