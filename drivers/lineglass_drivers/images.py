"""Find image files and decode them."""

import io
import os
import stat
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"})
MAX_FILE_BYTES = 400_000_000
MAX_PIXELS = 64_000_000
SENSOR_WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))

_SKIPPED_FOLDERS = frozenset(
    {"masks", "__macosx", "@eadir", "$recycle.bin", "#recycle", "@recycle", "#snapshot", "system volume information"}
)
"""Labels, and where systems and file servers keep thumbnails, deleted images and old copies."""
_PNG, _JPEG, _BMP, _TIFF = b"\x89PNG", b"\xff\xd8\xff", b"BM", (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_DECODER_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    LookupError,
    TypeError,
    OverflowError,
    struct.error,
    cv2.error,
)
_DAMAGED = "not a readable image: it is damaged or cut short"
_NO_MEMORY = "there is not enough memory for this image"
_JPEG_END = b"\xff\xd9"
_JPEG_FILL = 128
"""The grey that a JPEG decoder paints where the data ends early."""


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Expand folders to the images in them at any depth, in name order, leaving out `masks/` and hidden files."""
    found: list[Path] = []
    for path in paths:
        inside = list(_images_under(path, frozenset())) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path}: no images in this folder (PNG, TIFF, BMP or JPEG)")
        found += inside
    return found


def is_image_name(name: str) -> bool:
    """Whether a file of this name counts as one of a folder's images. `Thumbs.db` and `._x.png` do not."""
    return not name.startswith(".") and name[name.rfind(".") :].lower() in SUFFIXES


def is_searched_folder(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _SKIPPED_FOLDERS


def read_image(path: Path) -> Image:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path}: not a file")
        _check_bytes(status.st_size, str(path))
        return decode_image(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except MemoryError as error:
        raise InputError(f"{path}: {_NO_MEMORY}") from error


def decode_image(data: bytes, name: str) -> Image:
    """Decode a file's bytes, upright and without alpha; `name` is for messages. The content tells the format."""
    _check_bytes(len(data), name)
    try:
        return _to_full_range(_decode(data))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (*_DECODER_ERRORS, MemoryError) as error:
        no_memory = isinstance(error, MemoryError) or (
            isinstance(error, cv2.error) and error.code == cv2.Error.StsNoMem
        )
        raise InputError(f"{name}: {_NO_MEMORY if no_memory else _DAMAGED}") from error


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{width}x{height} is over the limit of {MAX_PIXELS / 1e6:.0f} megapixels")


def _images_under(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:
        return
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if not entry.is_dir():
            if is_image_name(entry.name):
                yield folder / entry.name
        elif is_searched_folder(entry.name):
            yield from _images_under(folder / entry.name, ancestors | {real})


def _check_bytes(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name}: {size / 1e6:.0f} MB is over the limit of {MAX_FILE_BYTES / 1e6:.0f} MB for an image")


def _decode(data: bytes) -> NDArray[Any]:
    """Check the size in the header, then decode. Each format's reader is imported when first met."""
    if data.startswith(_TIFF):
        from lineglass_drivers.tiff import TiffPage

        page = TiffPage(data)
        check_pixels(*page.size)
        return page.decode()

    check_pixels(*_stated_size(data))
    image = _decode_upright(data)
    if data.startswith(_JPEG) and _closed_early(data, image):
        raise EOFError
    return image


def _stated_size(data: bytes) -> tuple[int, int]:
    if data.startswith(_PNG):
        return struct.unpack_from(">II", data, 16)
    if data.startswith(_JPEG):
        from PIL.JpegImagePlugin import JpegImageFile

        return JpegImageFile(io.BytesIO(data)).size
    if data.startswith(_BMP):
        from PIL.BmpImagePlugin import BmpImageFile

        return BmpImageFile(io.BytesIO(data)).size
    raise InputError("not a readable image: " + ("not PNG, TIFF, BMP or JPEG" if data else "the file is empty"))


def _decode_upright(data: bytes) -> NDArray[Any]:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise EOFError
    return image


def _closed_early(jpeg: bytes, image: NDArray[Any]) -> bool:
    """Whether a JPEG's end marker comes before its last pixels, which the decoder then paints grey.

    A whole picture with a grey corner differs in that it stays the same when more data is offered.
    """
    corners = image[:2, :2], image[:2, -2:], image[-2:, :2], image[-2:, -2:]
    if not any((corner == _JPEG_FILL).all() for corner in corners):
        return False
    end = jpeg.rfind(_JPEG_END)
    return not np.array_equal(image, _decode_upright(jpeg[:end] + bytes(range(64)) + jpeg[end:]))


def _to_full_range(image: NDArray[Any]) -> Image:
    """Put white at 65535. Files seldom state the sensor's depth, so it is the least that holds the brightest pixel."""
    if image.dtype == np.uint8:
        return image
    darkest, brightest = float(image.min()), float(image.max())
    if not np.isfinite(brightest - darkest):
        raise InputError("some pixels are NaN or infinite")
    black = min(darkest, 0)
    span = brightest - black
    # Floating-point images run to 1, give or take the overshoot of a filter, or else hold a sensor's counts.
    if image.dtype.kind == "f" and span < 2:
        white = max(span, 1)
    else:
        white = next((white for white in SENSOR_WHITES if span <= white), span)
    if image.dtype == np.uint16 and white == 65535:
        return image
    if image.dtype.kind != "f" and image.itemsize != 2:
        image = image.astype(np.float32)
    gain = 65535 / white
    return cv2.addWeighted(image, gain, image, 0, -black * gain, dtype=cv2.CV_16U)
