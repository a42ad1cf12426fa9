"""Buffers that no producer at hand delivers: Bayer, packed, padded and incomplete."""

import numpy as np
import pytest
from genicam import gentl
from harvesters.util.pfnc import Dictionary, dict_by_names
from hypothesis import given
from hypothesis import strategies as st

from lineglass_drivers.cameras.base import CameraError
from lineglass_drivers.cameras.genicam.accounts import ArrivalClock, LossCounter
from lineglass_drivers.cameras.genicam.buffers import Geometry, read_buffer
from lineglass_drivers.cameras.genicam.pixels import FORMATS

MONO = [name for name in FORMATS if name.startswith("Mono")]


class Buffer:
    """Withholds whatever it was not given, as a producer may."""

    def __init__(self, data, complete=True, **facts):
        self.__dict__ |= {"raw_buffer": data, "payload_type": 1, "is_complete": lambda: complete} | facts

    def __getattr__(self, name):
        raise gentl.NotAvailableException(name)


def read(data, name, width, height, **facts):
    return read_buffer(Buffer(data, **facts), Geometry(width, height, dict_by_names[name]))


def pack(values, name):
    """A run of values as bytes, straight from the definitions."""
    values, bits = [int(value) for value in values], FORMATS[name].bit_depth
    if name.endswith("Packed"):
        low = 2 ** (bits - 8)
        pairs = zip(values[::2], [*values[1::2], 0], strict=False)
        data = b"".join(bytes([a // low, a % low + 16 * (b % low), b // low]) for a, b in pairs)
        return data[: (3 * len(values) + 1) // 2]
    step = bits if name.endswith("p") else 8 if bits == 8 else 16
    return sum(value << (step * i) for i, value in enumerate(values)).to_bytes(-(-step * len(values) // 8), "little")


@pytest.mark.parametrize("name", MONO)
@given(width=st.integers(1, 13), height=st.integers(1, 5), padding=st.integers(0, 5), offset=st.integers(0, 3))
def test_mono_of_any_size_packing_and_padding_comes_back(name, width, height, padding, offset):
    bits = FORMATS[name].bit_depth
    values = np.random.default_rng(width).integers(0, 2**bits, (height, width))
    values[0, 0] = 2**bits - 1
    data = (b"\xee" * padding).join(pack(row, name) for row in values) if padding else pack(values.flat, name)
    raw = bytearray(b"\xee" * offset + data)

    delivery = read(raw, name, width, height, padding_x=padding, image_offset=offset)
    raw[:] = bytes(len(raw))

    assert delivery.bit_depth == bits
    assert delivery.pixels[0, 0] == (255 if bits == 8 else 65535)
    assert np.array_equal(delivery.pixels >> (8 * delivery.pixels.itemsize - bits), values)


@pytest.mark.parametrize("name", ["Mono10p", "Mono12p", "Mono10Packed", "Mono12Packed"])
def test_unpacking_agrees_with_harvesters(name):
    data = np.random.default_rng(0).integers(0, 256, 64 * 4 * FORMATS[name].stored_bits // 8, np.uint8)
    pixels = read(data.tobytes(), name, 64, 4).pixels
    assert np.array_equal(pixels.ravel() >> (16 - FORMATS[name].bit_depth), Dictionary.get_proxy(name).expand(data))


@pytest.mark.parametrize("name", [name for name in FORMATS if not name.startswith("Mono")])
def test_red_stays_red(name):
    bits = FORMATS[name].bit_depth
    colour = {"R": 200, "G": 100, "B": 20, "a": 7}
    if name.startswith("Bayer"):
        top = name[5:7]
        bottom = {"RG": "GB", "GR": "BG", "GB": "RG", "BG": "GR"}[top]
        letters = (top * 4 + bottom * 4) * 3
    else:
        letters = name.rstrip("0123456789") * 48
    pixels = read(pack([colour[letter] << (bits - 8) for letter in letters], name), name, 8, 6).pixels
    assert pixels.shape == (6, 8, 3)
    assert (pixels >> (8 * pixels.itemsize - 8) == (20, 100, 200)).all()


def test_big_endian_pixels_are_swapped():
    assert read(b"\x12\x34", "Mono16", 1, 1, pixel_endianness=2).pixels[0, 0] == 0x1234


@pytest.mark.parametrize("facts", [{"complete": False}, {"size_filled": 11}, {"delivered_image_height": 2}])
def test_a_buffer_that_falls_short_gives_no_pixels(facts):
    assert read(bytes(12), "Mono8", 4, 3, **facts).pixels is None


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"pixel_format": 0x010E0104}, "Mono14p|0x010E0104"),
        ({"pixel_format": dict_by_names["Mono8s"]}, "Mono8s"),
        ({"payload_type": 5}, "JPEG"),
        ({"payload_type": 1234}, "payload type 1234"),
    ],
)
def test_what_is_not_on_the_lists_is_refused(facts, message):
    with pytest.raises(CameraError, match=message):
        read(bytes(100), "Mono8", 4, 3, **facts)


@pytest.mark.parametrize(
    ("ids", "lost"),
    [
        ([7, 8, 12], [0, 0, 3]),
        ([500, 0, 1], [0, 0, 0]),
        ([65_534, 65_535, 1, 2], [0, 0, 0, 0]),
        ([65_533, 2], [0, 3]),
        ([65_535, 0], [0, 0]),
        ([65_535, 65_536, 65_540], [0, 0, 3]),
        ([0, 0, 0], [0, 0, 0]),
        ([1, "incomplete", 3], [0, 1]),
        ([None, "incomplete", "incomplete", None], [0, 2]),
    ],
)
def test_loss_is_counted_through_wraps_and_restarts(ids, lost):
    counter, counted = LossCounter(), []
    for frame_id in ids:
        if frame_id == "incomplete":
            counter.note_incomplete()
        else:
            counted.append(counter.lost_before(frame_id))
    assert counted == lost


def test_frames_that_waited_are_spaced_by_the_cameras_clock():
    clock = ArrivalClock(buffers=4, started_s=0)
    clock.note_empty(10)
    assert [clock.arrival_s(camera_s, now_s=20) for camera_s in (500, 501, 502, 9999)] == [10, 11, 12, 20]


def test_a_queue_that_is_never_empty_does_not_age_frames_without_end():
    clock = ArrivalClock(buffers=4, started_s=0)
    assert [clock.arrival_s(None, now_s) for now_s in range(100)][-1] == 99 - 4
