"""Decode a TIFF file's picture, refusing the layouts that a decoder would scramble in silence."""

import io
import struct
import warnings
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import TiffImagePlugin as tiff

from lineglass_drivers.errors import InputError

MAX_PREVIEWS = 8
MAX_TILE_PIXELS = 2**26
_SUBFILE_TYPE, _PREVIEW_BIT = 254, 1
_SEPARATE_PLANES, _WHITE_IS_ZERO = 2, 0

# Microscope software adds private tags, and OpenCV would print a warning for each.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


class TiffPage:
    """The first page that is not marked as a reduced preview. Making one reads only its tags."""

    def __init__(self, data: bytes) -> None:
        if data.startswith(b"MM\0+"):
            raise InputError("big-endian BigTIFF is not read: save it as plain TIFF or PNG")
        big = data.startswith(b"II+")
        pointer = struct.Struct(("<" if data.startswith(b"II") else ">") + ("Q" if big else "I"))
        header_bytes = 2 * pointer.size
        self._tags = tiff.ImageFileDirectory_v2(data[:header_bytes])
        file = io.BytesIO(data)
        for page in range(MAX_PREVIEWS + 1):
            offset = self._tags.next
            file.seek(offset)
            self._tags.load(file)
            if not (self._tags.get(_SUBFILE_TYPE, 0) & _PREVIEW_BIT and self._tags.next):
                # Decoders start at the page that the header points to.
                self._data = data[: pointer.size] + pointer.pack(offset) + data[header_bytes:] if page else data
                break
        else:
            raise InputError(f"its first {MAX_PREVIEWS} pages are only previews")
        self.size = int(self._tags[tiff.IMAGEWIDTH]), int(self._tags[tiff.IMAGELENGTH])

    def decode(self) -> NDArray[Any]:
        """Grey or BGR, in the file's own sample type."""
        tags = self._tags
        starts = tags.get(tiff.STRIPOFFSETS) or tags[tiff.TILEOFFSETS]
        lengths = tags.get(tiff.STRIPBYTECOUNTS) or tags.get(tiff.TILEBYTECOUNTS, ())
        if any(start + length > len(self._data) for start, length in zip(starts, lengths, strict=False)):
            raise EOFError
        if tags.get(tiff.TILEWIDTH, 0) * tags.get(tiff.TILELENGTH, 0) > MAX_TILE_PIXELS:
            raise InputError("its tiles are larger than the largest image allowed")
        return self._decode_deep() if tags.get(tiff.BITSPERSAMPLE, (1,))[0] > 8 else self._decode_shallow()

    def _decode_shallow(self) -> NDArray[Any]:
        """By Pillow: at 8 bits OpenCV multiplies by alpha, and passes over damaged strips."""
        picture = tiff.TiffImageFile(io.BytesIO(self._data))
        mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
        pixels = np.array(picture if picture.mode == mode else picture.convert(mode))
        return pixels if mode == "L" else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)

    def _decode_deep(self) -> NDArray[Any]:
        """By OpenCV: Pillow cuts colour to 8 bits."""
        samples = self._tags.get(tiff.SAMPLESPERPIXEL, 1)
        if samples > 1 and self._tags.get(tiff.PLANAR_CONFIGURATION) == _SEPARATE_PLANES:
            raise InputError("colour in separate planes is read only at 8 bits: save it interleaved, or as PNG")
        image = cv2.imdecode(np.frombuffer(self._data, np.uint8), cv2.IMREAD_UNCHANGED)
        if image is None:
            raise InputError("not a readable image: it is damaged, or of a rare kind such as 16-bit floating point")
        # Of 16-bit grey with alpha only the high byte arrives, which is nearly empty for a 12-bit sensor.
        if image.dtype == np.uint8 and image.max() < 64:
            raise InputError("deep grey with an alpha channel loses its low bits: save it without alpha, or as PNG")
        if image.ndim == 3:
            return np.ascontiguousarray(image[..., :3])
        if self._tags.get(tiff.PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO and image.dtype != np.uint8:
            return np.asarray(image.max() - image + image.min())
        return image
