"""Evidence images. They are PNG files, so measuring or teaching from one sees the pixels that the station saw."""

import errno
import shutil
from contextlib import suppress
from pathlib import Path

import cv2

from lineglass.history.records import ImageFile
from lineglass.station.result import Result
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image
from lineglass_drivers.images import read_image

RESERVE_BYTES = 200_000_000
RESERVE_SHARE = 0.05
"""The last of a disk, by whichever of these is less, is left for results."""


def encode_png(pixels: Image, *, hurry: bool = False) -> bytes:
    """In a hurry, nothing is compressed."""
    stored = [cv2.IMWRITE_PNG_COMPRESSION, 0, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    return cv2.imencode(".png", pixels, stored if hurry else [])[1].tobytes()


def read_source(result: Result) -> Image:
    """The image file that a result came from, unless it has been written to since."""
    path = Path(result.source)
    image = read_image(path)
    if path.stat().st_mtime > result.time.timestamp() - result.latency_ms / 1000:
        raise InputError(f"{path}: changed since it was inspected")
    return image


def write_image(folder: Path, result: Result, png: bytes) -> ImageFile:
    disk = shutil.disk_usage(folder)
    if disk.free - len(png) < min(RESERVE_BYTES, RESERVE_SHARE * disk.total):
        raise OSError(errno.ENOSPC, "the disk is nearly full")
    image = ImageFile(f"images/{result.time:%Y-%m-%d/%H}/{result.run}-{result.serial}.png", len(png))
    try:
        (folder / image.file).parent.mkdir(parents=True, exist_ok=True)
        (folder / image.file).write_bytes(png)
    except OSError:
        remove_image(folder, image.file)
        raise
    return image


def remove_image(folder: Path, file: str) -> None:
    """Also remove its hour's and day's folders, once they are empty."""
    with suppress(OSError):
        (folder / file).unlink(missing_ok=True)
        for parent in (folder / file).parents[:2]:
            parent.rmdir()
