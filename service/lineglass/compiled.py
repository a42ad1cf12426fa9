"""The one way in which pixel loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])

# Everything in Numba's fast maths but the promises of no NaN and no infinity.
FAST_MATHS = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: F) -> F:
    """Compile `function` on first use, and keep the result on disk.

    Numba renews a cached kernel only when its own file changes, so a kernel calls no kernel of another file.
    """
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=FAST_MATHS, error_model="numpy")(function))
