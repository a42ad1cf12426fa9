"""The one way in which pixel loops are compiled."""

import logging
from collections.abc import Callable
from typing import TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., object])

# Everything in Numba's fast maths but the promises of no NaN and no infinity.
FAST_MATHS = {"reassoc", "contract", "arcp", "nsz", "afn"}


class _Announcer(event.Listener):  # type: ignore[misc]
    """Numba starts this event only for code that is not in its cache."""

    announced = False

    def on_start(self, _: object) -> None:
        if not self.announced:
            self.announced = True
            logging.getLogger(__name__).warning("compiling the kernels for this computer; later starts are quick")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: F) -> F:
    """Compile `function` on first use, and keep the result on disk.

    Numba renews a cached kernel only when its own file changes, so a kernel calls no kernel of another file.
    """
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=FAST_MATHS, error_model="numpy")(function))
