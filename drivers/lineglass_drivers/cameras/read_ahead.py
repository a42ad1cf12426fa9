"""Read files on a thread, so that neither a slow disk nor decoding holds up `grab`."""

import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Generic, TypeVar

from lineglass_drivers.cameras.base import EndOfFrames

T = TypeVar("T")

DEPTH = 3
"""Enough to ride out a slow file; a 20-megapixel colour frame takes 60 MB."""

HEAD_START_S = 0.002
"""For the item just taken to reach its worker, before reading the next competes with it for the interpreter."""

STOP_WAIT_S = 1.0
"""A thread stuck on a dead network share is left to end by itself."""


class ReadAhead(Generic[T]):
    """Runs a generator a few items ahead. `produce` is given an event that is set when it should end."""

    def __init__(self, produce: Callable[[threading.Event], Generator[T, None, None]]) -> None:
        self._items: deque[T] = deque()
        self._ending: Exception | None = None
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._fill, args=(produce(self._stopping),), daemon=True)
        self._thread.start()

    def peek(self, timeout_s: float) -> T | None:
        """The next item, left in place. After the last one, raises the generator's error or `EndOfFrames`."""
        with self._changed:
            self._changed.wait_for(lambda: self._items or self._ending, timeout_s)
            if self._items:
                return self._items[0]
            if self._ending:
                raise self._ending
            return None

    def advance(self) -> None:
        """Drop the item that `peek` showed."""
        with self._changed:
            self._items.popleft()
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopping.set()
            self._changed.notify_all()
        self._thread.join(STOP_WAIT_S)

    def _fill(self, items: Generator[T, None, None]) -> None:
        ending: Exception = EndOfFrames()
        try:
            with closing(items):
                for item in items:
                    with self._changed:
                        self._items.append(item)
                        self._changed.notify_all()
                        is_ahead = len(self._items) >= DEPTH
                        self._changed.wait_for(lambda: len(self._items) < DEPTH or self._stopping.is_set())
                    if self._stopping.wait(HEAD_START_S if is_ahead else 0):
                        break
        except Exception as error:
            ending = error
        with self._changed:
            self._ending = ending
            self._changed.notify_all()
