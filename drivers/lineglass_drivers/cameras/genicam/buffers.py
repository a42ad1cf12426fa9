"""Read a GenTL buffer, trusting what it says of itself over what the camera was asked for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from genicam import gentl
from harvesters.util.pfnc import dict_by_ints

from lineglass_drivers.cameras.base import CameraError
from lineglass_drivers.cameras.genicam.pixels import FORMATS, Layout, decode
from lineglass_drivers.frame import Image

_PAYLOADS = gentl.PAYLOADTYPE_INFO_IDS
_IMAGE_PAYLOADS = (_PAYLOADS.PAYLOAD_TYPE_IMAGE, _PAYLOADS.PAYLOAD_TYPE_CHUNK_DATA)
_BIG_ENDIAN = 2  # GenTL's PIXELENDIANNESS_BIG


@dataclass(frozen=True)
class Geometry:
    """The camera's own settings, for a producer whose buffers do not state them."""

    width: int
    height: int
    format_code: int


@dataclass(frozen=True)
class Delivery:
    """What a buffer held, copied out of it."""

    frame_id: int | None
    camera_s: float | None
    """By the camera's own clock."""
    pixels: Image | None
    """None if the frame arrived incomplete."""
    bit_depth: int = 8


def read_buffer(buffer: Any, geometry: Geometry) -> Delivery:
    """Raises `CameraError` for a payload or a pixel format that is not on the lists."""
    if not buffer.is_complete():
        return Delivery(None, None, None)  # Its id may be left over from the buffer's last use.
    frame_id = optional(buffer, "frame_id")
    timestamp_ns = optional(buffer, "timestamp_ns")
    camera_s = timestamp_ns / 1e9 if timestamp_ns else None

    layout = _layout(buffer, geometry)
    data = np.frombuffer(buffer.raw_buffer, np.uint8)
    data = data[optional(buffer, "image_offset") or 0 : optional(buffer, "size_filled") or None]
    rows_short = 0 < (optional(buffer, "delivered_image_height") or 0) < layout.height
    if rows_short or len(data) < layout.size:
        return Delivery(frame_id, camera_s, None)
    return Delivery(frame_id, camera_s, decode(data, layout), layout.format.bit_depth)


def optional(module: Any, name: str) -> Any:
    """A piece of information that GenTL lets a producer withhold, or None."""
    try:
        return getattr(module, name)
    except gentl.GenericException:
        return None


def format_name(code: int) -> str:
    return str(dict_by_ints.get(code, f"0x{code:08X}"))


def _layout(buffer: Any, geometry: Geometry) -> Layout:
    payload = buffer.payload_type
    if payload not in _IMAGE_PAYLOADS:
        kind = next((known.name for known in _PAYLOADS if known == payload), f"payload type {payload}")
        raise CameraError(f"the camera sends {kind}, not plain images: turn GenDC, multi-part and compression off")
    name = format_name(optional(buffer, "pixel_format") or geometry.format_code)
    if name not in FORMATS:
        raise CameraError(f"the camera sends {name}, which cannot be decoded: set PixelFormat to mono, Bayer or RGB")
    return Layout(
        FORMATS[name],
        width=optional(buffer, "width") or geometry.width,
        height=optional(buffer, "height") or geometry.height,
        row_padding=optional(buffer, "padding_x") or 0,
        big_endian=optional(buffer, "pixel_endianness") == _BIG_ENDIAN,
    )
