"""An image as a page shows it, with the figures that help to set focus and exposure."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

import cv2
import numpy as np

from lineglass.judgement import Record
from lineglass.overlay import eight_bit
from lineglass.pages import picture_uri
from lineglass_drivers.frame import Image

LONGEST_SIDE_PX = 1280
KEPT_PREVIEWS = 24
RETRY_S = 0.5
HISTOGRAM_BINS = 32
FOCUS_WINDOW_PX = 512
BLACK, WHITE = 3, 252


class Preview(Record):
    width: int
    """Of the image itself. The JPEG may be smaller."""
    height: int
    jpeg: str
    """A `data:` address."""


class Aid(Preview):
    frame: int
    age_s: float
    """Since the frame was taken."""
    sharpness: float
    """Rises towards focus. It compares only between views of one scene."""
    histogram: list[float]
    """The share of pixels in each of 32 bands, from black to white."""
    black_share: float
    white_share: float
    """Of pixels with a saturated channel."""


def preview_of(image: Image) -> Preview:
    return Preview(width=image.shape[1], height=image.shape[0], jpeg=picture_uri(eight_bit(image), LONGEST_SIDE_PX))


def aid_of(image: Image, frame: int, age_s: float) -> Aid:
    image = eight_bit(image)
    shares = np.bincount(np.atleast_3d(image)[::4, ::4].max(axis=2).ravel(), minlength=256).astype(float)
    shares /= shares.sum()
    return Aid(
        **dict(preview_of(image)),
        frame=frame,
        age_s=round(age_s, 1),
        sharpness=round(_sharpness(image), 2),
        histogram=shares.reshape(HISTOGRAM_BINS, -1).sum(axis=1).round(4).tolist(),
        black_share=round(shares[: BLACK + 1].sum(), 4),
        white_share=round(shares[WHITE:].sum(), 4),
    )


def _sharpness(image: Image) -> float:
    """The RMS gradient in the middle, over the brightness there so that the lamp does not count. A little
    smoothing keeps sensor noise from passing for detail."""
    top, left = (max(0, (side - FOCUS_WINDOW_PX) // 2) for side in image.shape[:2])
    window = np.atleast_3d(image)[top : top + FOCUS_WINDOW_PX, left : left + FOCUS_WINDOW_PX]
    smooth = cv2.GaussianBlur(window.mean(axis=2, dtype=np.float32), (0, 0), 1)
    gradient = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    return 100 * float(np.sqrt(np.mean(gradient**2))) / max(float(np.mean(smooth)), 1)


class PreviewCache:
    """However many pages ask, each preview is made once."""

    def __init__(self) -> None:
        self._made: OrderedDict[Hashable, tuple[float, bytes | None]] = OrderedDict()
        self._lock = threading.Lock()

    def json(self, key: Hashable, make: Callable[[], Preview | None], fresh_s: float = float("inf")) -> bytes | None:
        with self._lock:
            made_s, made = self._made.get(key, (None, None))
            if made_s is None or time.monotonic() - made_s > (fresh_s if made else RETRY_S):
                preview = make()
                made = preview.model_dump_json().encode() if preview else None
                self._made[key] = time.monotonic(), made
            self._made.move_to_end(key)
            if len(self._made) > KEPT_PREVIEWS:
                self._made.popitem(last=False)
            return made
