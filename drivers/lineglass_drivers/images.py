"""Find image files and decode them."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"})


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Expand folders to the images in them at any depth, in name order, leaving out `masks/`."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in SUFFIXES and "masks" not in file.relative_to(path).parts[:-1]
        ]
        if not inside:
            raise InputError(f"{path}: no images in this folder")
        found += inside
    return found


def decode_image(data: bytes, name: str) -> Image:
    """Decode a file's bytes; `name` is for messages."""
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR) if data else None
    if image is None:
        raise InputError(f"{name}: not a readable image")
    return image


def read_image(path: Path) -> Image:
    try:
        return decode_image(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
