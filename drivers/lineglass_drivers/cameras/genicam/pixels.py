"""Turn a camera's raw bytes into an image."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass_drivers.frame import Image

Bytes = NDArray[np.uint8]
Packing = Literal["", "p", "Packed"]
"""The ending of a format's name: whole bytes, a stream of bits, or GigE Vision's two pixels in three bytes."""


@dataclass(frozen=True)
class PixelFormat:
    bit_depth: int
    packing: Packing = ""
    channels: int = 1
    to_bgr: int | None = None
    """The OpenCV conversion, unless it is grey or BGR already."""

    @property
    def stored_bits(self) -> int:
        """What one value takes up in a buffer."""
        return {"": 8 * math.ceil(self.bit_depth / 8), "p": self.bit_depth, "Packed": 12}[self.packing]


_STORAGES: list[tuple[int, Packing]] = [(8, ""), (10, ""), (12, ""), (16, "")]
_STORAGES += [(10, "p"), (12, "p"), (10, "Packed"), (12, "Packed")]

# OpenCV's two-letter Bayer names start at the second row and column, so its BayerRG is GenICam's BayerBG.
_ONE_CHANNEL = {
    "Mono": None,
    "BayerRG": cv2.COLOR_BayerRGGB2BGR,
    "BayerGR": cv2.COLOR_BayerGRBG2BGR,
    "BayerGB": cv2.COLOR_BayerGBRG2BGR,
    "BayerBG": cv2.COLOR_BayerBGGR2BGR,
}

FORMATS = {
    **{
        f"{family}{bits}{packing}": PixelFormat(bits, packing, 1, to_bgr)
        for family, to_bgr in _ONE_CHANNEL.items()
        for bits, packing in _STORAGES
    },
    **{f"RGB{bits}": PixelFormat(bits, "", 3, cv2.COLOR_RGB2BGR) for bits in (8, 10, 12, 14, 16)},
    **{f"BGR{bits}": PixelFormat(bits, "", 3) for bits in (8, 10, 12, 14, 16)},
    "Mono14": PixelFormat(14),
    "RGBa8": PixelFormat(8, "", 4, cv2.COLOR_RGBA2BGR),
    "BGRa8": PixelFormat(8, "", 4, cv2.COLOR_BGRA2BGR),
}
"""The formats that are decoded, by their names in the Pixel Format Naming Convention. Any other is refused."""


@dataclass(frozen=True)
class Layout:
    format: PixelFormat
    width: int
    height: int
    row_padding: int = 0
    """Bytes after each row. With none, a packed row may end in the middle of a byte."""
    big_endian: bool = False

    @property
    def row_bytes(self) -> int:
        return math.ceil(self.width * self.format.channels * self.format.stored_bits / 8)

    @property
    def size(self) -> int:
        """The fewest bytes that hold the image."""
        if self.row_padding:
            return self.height * (self.row_bytes + self.row_padding) - self.row_padding
        return math.ceil(self.height * self.width * self.format.channels * self.format.stored_bits / 8)


def decode(data: Bytes, layout: Layout) -> Image:
    """Return grey or BGR pixels that share no memory with `data`. Deeper ones are scaled to white at 65535."""
    pixel_format = layout.format
    values_a_row = layout.width * pixel_format.channels
    if layout.row_padding:
        runs = np.ndarray(
            (layout.height, layout.row_bytes), np.uint8, data, strides=(layout.row_bytes + layout.row_padding, 1)
        )
        values = _unpack(runs, layout)[:, :values_a_row]
    else:
        values = _unpack(data[None, : layout.size], layout)[:, : layout.height * values_a_row]

    channels = (pixel_format.channels,) if pixel_format.channels > 1 else ()
    image = values.reshape(layout.height, layout.width, *channels)
    if 8 < (bits := pixel_format.bit_depth) < 16:
        image = image << (16 - bits)
        image |= image >> bits  # Repeating the high bits in the low ones takes white to 65535.
    if pixel_format.to_bgr is not None:
        return cv2.cvtColor(image, pixel_format.to_bgr)
    return image.copy() if np.may_share_memory(image, data) else np.ascontiguousarray(image)


def _unpack(runs: Bytes, layout: Layout) -> NDArray[Any]:
    """Each row of `runs` is an unbroken run of values. A packed one may gain a few at its end."""
    bits = layout.format.bit_depth
    if bits == 8:
        return runs
    if not layout.format.packing:
        return runs.view(">u2" if layout.big_endian else "<u2").astype(np.uint16, copy=False)

    group_bytes = math.lcm(layout.format.stored_bits, 8) // 8
    if short := -runs.shape[1] % group_bytes:
        runs = np.pad(runs, ((0, 0), (0, short)))
    groups = runs.reshape(len(runs), -1, group_bytes)
    values = np.empty((*groups.shape[:2], 8 * group_bytes // layout.format.stored_bits), np.uint16)
    for place in range(values.shape[2]):
        if layout.format.packing == "p":
            byte, shift = divmod(place * bits, 8)
            values[..., place] = (groups[..., byte : byte + 2].view("<u2")[..., 0] >> shift) & (2**bits - 1)
        else:  # The outer bytes hold each pixel's high bits; the middle one holds their low bits, a nibble each.
            low = (groups[..., 1] >> (4 * place)) & (2 ** (bits - 8) - 1)
            values[..., place] = (groups[..., 2 * place].astype(np.uint16) << (bits - 8)) | low
    return values.reshape(len(runs), -1)
