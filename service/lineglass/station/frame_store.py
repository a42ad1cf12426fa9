"""The latest frames, kept for the history and the console to ask for."""

from lineglass.station.messages import Picture
from lineglass_drivers.frame import Image

STORE_BYTES = 96_000_000
LEAST_FRAMES = 4


class FrameStore:
    def __init__(self) -> None:
        self._frames: dict[int, tuple[Picture, Image]] = {}
        self._bytes = 0

    def add(self, picture: Picture, pixels: Image) -> None:
        self._frames[picture.taken.frame] = picture, pixels
        self._bytes += pixels.nbytes
        while self._bytes > STORE_BYTES and len(self._frames) > LEAST_FRAMES:
            self._bytes -= self._frames.pop(next(iter(self._frames)))[1].nbytes

    def get(self, frame: int | None) -> tuple[Picture, Image] | None:
        """That frame, or the newest for None."""
        return self._frames.get(next(reversed(self._frames), -1) if frame is None else frame)
