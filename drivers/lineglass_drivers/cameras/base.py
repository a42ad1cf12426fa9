"""The interface of every source of frames."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Literal, Self

if TYPE_CHECKING:  # Reading a station file does not need NumPy.
    from lineglass_drivers.frame import Frame, Unreadable

Origin = Literal["camera", "folder", "replay", "simulated"]
TriggerMode = Literal["free", "software", "hardware"]


class CameraError(Exception):
    """The camera is gone or has failed. Closing and opening it again may bring it back."""


class EndOfFrames(Exception):
    """A finite source has delivered its last frame."""


class Camera(ABC):
    """A source of frames. One thread calls all of its methods."""

    origin: Origin
    waits: bool
    """True if frames wait to be grabbed (files); false if those not grabbed in time are lost (a sensor)."""

    @abstractmethod
    def open(self) -> None:
        """Start delivering, with no frame left from before.

        Raises `InputError` for settings that can never work, and `CameraError` if another try may succeed.
        """

    @abstractmethod
    def close(self) -> None:
        """Let go of the device. Safe to call at any time, and twice."""

    @abstractmethod
    def grab(self, timeout_s: float) -> Frame | Unreadable | None:
        """Return the next frame, or None if none came in time. Raises `CameraError` or `EndOfFrames`."""

    @abstractmethod
    def trigger(self) -> None:
        """In software-trigger mode, drop any waiting frame and take one for `grab` to return."""

    def settle(self, source: str) -> None:  # noqa: B027
        """Hear that the frame from `source` has its verdict, so that it need not come again after a restart."""

    def __enter__(self) -> Self:
        self.open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
