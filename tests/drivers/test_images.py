import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image as Picture

from lineglass_drivers import images
from lineglass_drivers.errors import InputError
from lineglass_drivers.images import decode_image, find_images, read_image

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL.TiffImagePlugin")

GREY = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 9), np.uint8), (93, 61))
RGB = np.dstack([GREY, GREY // 2, 255 - GREY])
BGR = RGB[..., ::-1]
HALF_ALPHA = np.full_like(GREY, 128)


def by_pillow(pixels, kind, **options):
    buffer = io.BytesIO()
    (pixels if isinstance(pixels, Picture.Image) else Picture.fromarray(pixels)).save(buffer, kind, **options)
    return buffer.getvalue()


def by_tifffile(*pages, **options):
    buffer = io.BytesIO()
    with tifffile.TiffWriter(
        buffer, bigtiff=options.pop("bigtiff", False), byteorder=options.pop("order", "<")
    ) as file:
        for page in pages:
            file.write(page, **options)
    return buffer.getvalue()


def by_opencv(pixels, suffix):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def counts(pixels, bits):
    return np.round(pixels / 255 * (2**bits - 1)).astype(np.uint16)


def palette(kind):
    picture = Picture.fromarray(255 - GREY).convert("P")
    picture.putpalette([255 - level for level in range(256) for _ in range(3)])
    return by_pillow(picture, kind)


FILES = {
    **{f"grey {kind}": (by_pillow(GREY, kind), GREY) for kind in ("PNG", "TIFF", "BMP")},
    **{f"colour {kind}": (by_pillow(RGB, kind), BGR) for kind in ("PNG", "TIFF", "BMP")},
    **{f"alpha {kind}": (by_pillow(np.dstack([RGB, HALF_ALPHA]), kind), BGR) for kind in ("PNG", "TIFF", "BMP")},
    **{f"grey alpha {kind}": (by_pillow(np.dstack([GREY, HALF_ALPHA]), kind), GREY) for kind in ("PNG", "TIFF")},
    **{f"palette {kind}": (palette(kind), GREY) for kind in ("PNG", "TIFF", "BMP")},
    **{f"{bits}-bit PNG": (by_opencv(counts(GREY, bits), ".png"), GREY) for bits in (8, 10, 12, 14, 16)},
    "12-bit PNG, opaque": (by_opencv(np.dstack([counts(BGR, 12), counts(GREY * 0 + 255, 16)]), ".png"), BGR),
    "12-bit colour TIFF": (by_tifffile(counts(RGB, 12), photometric="rgb"), BGR),
    "12-bit TIFF, opaque": (by_tifffile(np.dstack([counts(RGB, 12), counts(GREY * 0 + 255, 16)])), BGR),
    "big-endian TIFF": (by_tifffile(counts(GREY, 16), order=">"), GREY),
    "BigTIFF": (by_tifffile(GREY, bigtiff=True), GREY),
    "tiled TIFF": (by_tifffile(counts(GREY, 12), tile=(32, 32), compression="zlib"), GREY),
    "planar TIFF": (by_tifffile(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate"), BGR),
    "LZW TIFF": (by_pillow(RGB, "TIFF", compression="tiff_lzw"), BGR),
    "float to 1": (by_tifffile(GREY.astype(np.float32) / 255), GREY),
    "float to 255": (by_tifffile(GREY.astype(np.float64)), GREY),
    "float colour alpha": (by_tifffile(np.dstack([RGB, HALF_ALPHA]).astype(np.float32) / 255, photometric="rgb"), BGR),
    "32-bit integers": (by_tifffile(counts(GREY, 12).astype(np.int32)), GREY),
    "multi-page": (by_tifffile(GREY, 255 - GREY), GREY),
}
JPEG = by_pillow(RGB, "JPEG", quality=95)
WHOLE_FILES = [JPEG, by_pillow(RGB, "JPEG", progressive=True), *(data for data, _ in FILES.values())]


def in_8_bits(image):
    return image / (np.iinfo(image.dtype).max / 255)


@pytest.mark.parametrize("kind", FILES)
def test_every_kind_of_file_gives_the_same_picture(kind, capfd):
    data, expected = FILES[kind]
    image = decode_image(data, kind)
    assert image.dtype in (np.uint8, np.uint16) and image.shape[2:] in ((), (3,))
    assert image.flags.c_contiguous and image.flags.writeable
    assert np.abs(np.atleast_3d(in_8_bits(image)) - np.atleast_3d(expected)).max() < 0.51
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_exif_rotation_is_applied(kind):
    exif = Picture.Exif()
    exif[274] = 6
    image = decode_image(by_pillow(GREY, kind, exif=exif), kind)
    assert np.abs(image.astype(int) - np.rot90(GREY, -1)).mean() < 2


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_preview_page_is_passed_over(dtype):
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as file:
        file.write(GREY[::4, ::4], subfiletype=1)
        file.write(GREY.astype(dtype))
    assert np.array_equal(in_8_bits(decode_image(buffer.getvalue(), "x")), GREY)


def test_negative_samples_keep_their_contrast():
    image = decode_image(by_tifffile(np.array([[-100, 0, 155]], np.int16)), "x")
    assert image.tolist() == [[0, 25700, 65535]]


@pytest.mark.parametrize("shape", [(1, 1), (1, 999), (333, 1)])
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "JPEG"])
def test_odd_sizes(shape, kind):
    assert decode_image(by_pillow(np.full(shape, 128, np.uint8), kind), "x").shape == shape


@pytest.mark.parametrize("share", [0.01, 0.3, 0.9])
def test_a_truncated_file_is_an_error(share):
    for data in WHOLE_FILES:
        if data is not FILES["multi-page"][0]:
            with pytest.raises(InputError, match=r"^cut\.img: not a readable image"):
                decode_image(data[: int(len(data) * share)], "cut.img")


def test_a_jpeg_closed_early_is_an_error_but_a_grey_border_is_not():
    with pytest.raises(InputError, match="cut short"):
        decode_image(JPEG[: len(JPEG) // 2] + b"\xff\xd9", "x")
    bordered = np.vstack([GREY, np.full_like(GREY, 128)])
    assert decode_image(by_pillow(bordered, "JPEG"), "x").shape == bordered.shape


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"GIF89a" + bytes(99), "not PNG, TIFF, BMP or JPEG"),
        (by_tifffile(np.full((4, 4), np.nan, np.float32)), "NaN"),
        (
            by_tifffile(counts(np.moveaxis(RGB, 2, 0), 12), photometric="rgb", planarconfig="separate"),
            "separate planes",
        ),
        (
            FILES["grey PNG"][0][:16] + struct.pack(">II", 30000, 30000) + FILES["grey PNG"][0][24:],
            "30000x30000 is over",
        ),
        (
            FILES["grey BMP"][0][:18] + struct.pack("<II", 30000, 30000) + FILES["grey BMP"][0][26:],
            "30000x30000 is over",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        decode_image(data, "x")


def test_limits_hold_for_every_format(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", GREY.size - 1)
    for data in WHOLE_FILES:
        with pytest.raises(InputError, match="93x61 is over the limit"):
            decode_image(data, "x")
    monkeypatch.setattr(images, "MAX_FILE_BYTES", 10)
    (tmp_path / "big.jpg").write_bytes(JPEG)
    with pytest.raises(InputError, match="MB is over the limit"):
        read_image(tmp_path / "big.jpg")


@given(st.sampled_from(WHOLE_FILES), st.lists(st.tuples(st.integers(0, 220), st.integers(0, 255)), max_size=4))
def test_a_damaged_header_gives_an_image_or_a_message(data, changes):
    damaged = bytearray(data)
    for place, value in changes:
        damaged[place] = value
    try:
        assert decode_image(bytes(damaged), "x").dtype in (np.uint8, np.uint16)
    except InputError as error:
        assert str(error).startswith("x: ")


def test_folders_are_searched_in_name_order_without_strays(tmp_path):
    wanted = ["a/deep/z.TIFF", "b.png/c.Jpg", "試料 образец.PNG"]
    for name in [*wanted, "Thumbs.db", "._x.png", "a/masks/m.png", "__MACOSX/a.png", ".thumbnails/t.png", "png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(FILES["grey PNG"][0])
    (tmp_path / "a/loop").symlink_to(tmp_path)
    found = find_images([tmp_path])
    assert found == [tmp_path / name for name in wanted]
    assert all(np.array_equal(read_image(path), GREY) for path in found)


def test_missing_files_and_empty_folders_are_named(tmp_path):
    with pytest.raises(InputError, match="no images in this folder"):
        find_images([tmp_path])
    with pytest.raises(InputError, match=r"gone\.png: No such file"):
        read_image(tmp_path / "gone.png")


@pytest.mark.parametrize("folder", ["$RECYCLE.BIN", "$Recycle.Bin", "#recycle", "System Volume Information"])
def test_deleted_images_are_not_found(tmp_path, folder):
    (tmp_path / folder).mkdir()
    for file in (tmp_path / "kept.png", tmp_path / folder / "deleted.png"):
        file.touch()
    assert find_images([tmp_path]) == [tmp_path / "kept.png"]


def test_a_lack_of_memory_is_not_blamed_on_the_file(monkeypatch):
    data = cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].tobytes()
    monkeypatch.setattr(cv2, "imdecode", lambda *_: np.empty(2**60, np.uint8))
    with pytest.raises(InputError, match="not enough memory"):
        decode_image(data, "large.png")
