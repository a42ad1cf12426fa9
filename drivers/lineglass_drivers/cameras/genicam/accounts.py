"""Work out how many frames were lost, and when a waiting frame arrived. No I/O."""

from collections import deque

GIGE_LAST_ID = 65_535
"""GigE Vision 1.x ids run from 1 to this and round again."""

WRAP_WINDOW = 1_000
"""An id that falls back by nearly a whole round, within this, has wrapped. Any other fall is a restart."""


class LossCounter:
    def __init__(self) -> None:
        self._last_id: int | None = None
        self._incomplete = 0

    def note_incomplete(self) -> None:
        self._incomplete += 1

    def lost_before(self, frame_id: int | None) -> int:
        """Take note of a whole frame, and return how many since the last one never came or came incomplete."""
        gap = 0
        if frame_id is not None and self._last_id is not None:
            gap = frame_id - self._last_id - 1
            if self._last_id <= GIGE_LAST_ID and gap + GIGE_LAST_ID < WRAP_WINDOW:
                gap += GIGE_LAST_ID
        lost = max(gap, self._incomplete)  # An incomplete frame leaves a gap too, and counts once.
        self._last_id, self._incomplete = frame_id, 0
        return lost


class ArrivalClock:
    """Dates frames, so that one that waited in the producer's queue does not pass for fresh.

    A frame came after the queue was last seen empty, and after its buffer was last handed back. From that earliest
    time until now, the camera's timestamps place it; without them it gets the earliest time.
    """

    def __init__(self, buffers: int, started_s: float) -> None:
        self._empty_s = started_s
        self._handed_back_s = deque([started_s] * buffers, maxlen=buffers)
        self._last_s = started_s
        self._last_camera_s: float | None = None

    def note_empty(self, now_s: float) -> None:
        self._empty_s = now_s

    def arrival_s(self, camera_s: float | None, now_s: float) -> float:
        arrival_s = max(self._empty_s, self._handed_back_s[0], self._last_s)
        if camera_s is not None and self._last_camera_s is not None:
            arrival_s = min(max(self._last_s + camera_s - self._last_camera_s, arrival_s), now_s)
        self._handed_back_s.append(now_s)
        self._last_s, self._last_camera_s = arrival_s, camera_s
        return arrival_s
