"""The topics of a recording, and how pixels are laid out in a message."""

import struct
from enum import StrEnum

import numpy as np

from lineglass_drivers.frame import Image

LIBRARY = "lineglass"
"""The writer's name in the MCAP header."""

VERSION_KEY = "lineglass_format"
VERSION = "1"
"""In every channel's metadata, where it survives tools that rewrite MCAP files."""

SUFFIX = ".mcap"


class Topic(StrEnum):
    """All carry JSON, except that `PIXELS` carries the image of the frame just before it."""

    RECIPE = "/recipe"
    FRAME = "/frame"
    PIXELS = "/pixels"
    TRIGGER = "/trigger"
    RESULT = "/result"
    GAP = "/gap"


# ROS 1's image message: a few fields and then the raw rows, which MCAP viewers know how to show.
IMAGE_SCHEMA_NAME = "sensor_msgs/Image"
IMAGE_SCHEMA = f"""\
std_msgs/Header header
uint32 height
uint32 width
string encoding
uint8 is_bigendian
uint32 step
uint8[] data
{"=" * 80}
MSG: std_msgs/Header
uint32 seq
time stamp
string frame_id
""".encode()

_ENCODINGS = {b"mono8": ("|u1", ()), b"mono16": ("<u2", ()), b"bgr8": ("|u1", (3,)), b"bgr16": ("<u2", (3,))}
_ENCODING_NAMES = {layout: name for name, layout in _ENCODINGS.items()}
_BEFORE_ENCODING = struct.Struct("<7I")  # seq, seconds, nanoseconds, empty frame_id, height, width, encoding's length
_AFTER_ENCODING = struct.Struct("<BII")  # is_bigendian, step, data's length


def encode_image(pixels: Image, time_ns: int) -> bytes:
    encoding = _ENCODING_NAMES.get((pixels.dtype.str, pixels.shape[2:]))
    if encoding is None:
        raise ValueError(f"expected a grey or BGR image of uint8 or uint16, not {pixels.dtype} {pixels.shape}")
    height, width = pixels.shape[:2]
    return b"".join(
        [
            _BEFORE_ENCODING.pack(0, *divmod(time_ns, 10**9), 0, height, width, len(encoding)),
            encoding,
            _AFTER_ENCODING.pack(0, pixels.nbytes // height, pixels.nbytes),
            np.ascontiguousarray(pixels).data,
        ]
    )


def decode_image(message: bytes) -> Image:
    *_, height, width, encoding_length = _BEFORE_ENCODING.unpack_from(message)
    encoding_end = _BEFORE_ENCODING.size + encoding_length
    dtype, channels = _ENCODINGS[message[_BEFORE_ENCODING.size : encoding_end]]
    values = np.frombuffer(message, dtype, offset=encoding_end + _AFTER_ENCODING.size)
    return values.reshape(height, width, *channels).copy()
