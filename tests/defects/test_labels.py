import json
import pickle
import re

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass.defects.labels import read_labelled_folder
from lineglass_drivers.errors import InputError

PICTURE = np.full((40, 60), 128, np.uint8)
SPOT = np.zeros((40, 60), np.uint8)
SPOT[10:20, 30:50] = 255
CORNERS = [[30, 10], [50, 10], [50, 20], [30, 20]]


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            content = cv2.imencode(path.suffix, content)[1].tobytes()
        elif not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        path.write_bytes(content)
    return folder


def labelme(*shapes, width=60):
    listed = [{"label": label, "shape_type": kind, "points": points} for label, kind, points in shapes]
    return {"shapes": listed, "imagePath": "C:\\old\\name.png", "imageWidth": width, "imageHeight": 40}


def coco(names=("a.png", "b.png"), **annotation):
    return {
        "images": [{"id": n, "file_name": name, "width": 60, "height": 40} for n, name in enumerate(names)],
        "categories": [{"id": 7, "name": "pit"}],
        "annotations": [{"image_id": 1, "category_id": 7, "segmentation": [np.ravel(CORNERS).tolist()]} | annotation],
    }


def overlap(mask):
    return (mask & (SPOT > 0)).sum() / (mask | (SPOT > 0)).sum()


SORTED = {"good/a.png": PICTURE, "pit/b.png": PICTURE}
MASKED = SORTED | {"masks/pit/b.png": SPOT}
FLAT = {"a.png": PICTURE, "b.png": PICTURE}
PIT = ("pit", "polygon", CORNERS)


@pytest.mark.parametrize(
    "files",
    [
        MASKED,
        MASKED | {"pit/._b.png": b"\0", ".thumbnails/a.png": PICTURE, "notes.json": [1], "good/Thumbs.db": b"\0"},
        SORTED | {"masks/pit/b.png": SPOT // 255},
        SORTED | {"masks/pit/b.png": SPOT.astype(np.uint16)},
        SORTED | {"masks/pit/b.png": np.dstack([0 * SPOT, 0 * SPOT, SPOT // 2])},
        SORTED | {"masks/pit/b.jpg": SPOT},
        SORTED | {"masks/pit/b_mask.png": SPOT},
        {"Good/a.PNG": PICTURE, "pit/Prüfung 1.2.JPG": PICTURE, "Masks/Pit/Prüfung 1.2.png": SPOT},
        {"good/day 1/a.png": PICTURE, "pit/day 1/a.png": PICTURE, "masks/pit/day 1/a.png": SPOT},
        SORTED | {"pit/b.json": labelme(PIT)},
        SORTED | {"pit/b.json": json.dumps(labelme(PIT)).encode("utf-8-sig")},
        SORTED | {"labels/b.json": labelme(PIT) | {"imagePath": "..\\pit\\b.png"}},
        FLAT | {"a.json": labelme(), "b.json": labelme(("pit ", "rectangle", [[50, 20], [30, 10]]))},
        FLAT | {"_annotations.coco.json": coco()},
        FLAT | {"coco.json": coco(segmentation=[], bbox=[30, 10, 20, 10])},
        SORTED | {"annotations/all.json": coco()},
        SORTED | {"all.json": coco(["D:\\data\\good\\a.png", "D:\\data\\pit\\b.png", "deleted.png"])},
    ],
)
def test_every_way_of_labelling_gives_the_same_lesson(tmp_path, files):
    good, bad = pickle.loads(pickle.dumps(read_labelled_folder(write(tmp_path, files))))
    assert (good.kind, bad.kind) == ("good", "pit")
    assert good.part != bad.part
    assert good.load()[1] == {}
    image, masks = bad.load()
    assert image.shape == PICTURE.shape
    assert list(masks) == ["pit"]
    assert overlap(masks["pit"]) > 0.85


def test_one_image_may_show_several_kinds_in_several_shapes(tmp_path):
    shapes = ("dent", "circle", [[10, 10], [10, 16]]), PIT, ("pit", "linestrip", [[5, 30], [50, 32]])
    [image] = read_labelled_folder(write(tmp_path, {"pit/b.png": PICTURE, "pit/b.json": labelme(*shapes)}))
    masks = image.load()[1]
    assert image.kind == "pit"
    assert masks["dent"].sum() == pytest.approx(np.pi * 6**2, rel=0.2)
    assert masks["pit"][15, 40]
    assert masks["pit"][31, 25]


@pytest.mark.parametrize(
    "table",
    [
        "image,part\ngood/a.png,007\npit/b.png,007\n",
        "\ufeffImage;Part;Note\r\ngood\\a.png;007;\r\n;;\r\npit\\b.png; 007 ;seen twice\r\n",
        "Batch 4\n\npart\timage\n007\tA.PNG\n007\tb\n",
        "image,part\nC:\\teach\\good\\a.png,007\n./pit/b.png,007\npit/a.png,deleted\n",
    ],
)
def test_parts_are_read_as_spreadsheets_save_them(tmp_path, table):
    assert [image.part for image in read_labelled_folder(write(tmp_path, MASKED | {"parts.csv": table}))] == ["007"] * 2


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no images"),
        (SORTED | {"pit/c.png": PICTURE}, "b.png has no mask (nor have 1 more images): add masks"),
        (FLAT | {"b.json": labelme(PIT)}, "a.png has no mask"),
        (SORTED | {"pit/b.json": labelme()}, "b.png has no mask"),
        (SORTED | {"masks/pit/b.png": SPOT[::2, ::2]}, "size is 30x20"),
        (SORTED | {"masks/pit/b.png": 0 * SPOT}, "all black"),
        (SORTED | {"masks/pit/b.png": ~SPOT}, "white on black"),
        (SORTED | {"masks/pit/b.png": b""}, "b.png: not a readable image"),
        (SORTED | {"pit/b.json": labelme(PIT, width=120)}, "size is 120x40"),
        (SORTED | {"pit/b.json": '{"shapes": ['}, "b.json: not valid JSON"),
        (SORTED | {"pit/b.json": labelme(("pit", "point", [[3, 3]]))}, "is a point"),
        (SORTED | {"pit/b.json": labelme(("pit", "polygon", [[1e12, 3]] * 3))}, "shapes.0.points.0.0"),
        (SORTED | {"pit/b.json": labelme(("pit", "rectangle", [[100, 3], [120, 9]]))}, "lies outside b.png"),
        (MASKED | {"good/a.json": labelme(PIT)}, "is in good/, but"),
        (SORTED | {"pit/b.json": labelme(PIT), "all.json": coco()}, "labelled twice"),
        (FLAT | {"all.json": coco(segmentation={"counts": "a1", "size": [40, 60]})}, "run-length"),
        (FLAT | {"all.json": coco(category_id=8)}, "category 8"),
        (FLAT | {"all.json": coco(image_id=8)}, "image 8"),
        (MASKED | {"parts.csv": "image,batch\na.png,1\n"}, "no column named part"),
        (MASKED | {"parts.csv": "image,part\na.png,1\nbb.png,1\n"}, "line 3: there is no image 'bb.png'"),
        (MASKED | {"parts.csv": "image,part\na.png,1\ngood/a.png,2\n"}, "already listed as part '1'"),
        (MASKED | {"good/b.png": PICTURE, "parts.csv": "image,part\nb.png,1\n"}, "'b.png' could be"),
    ],
)
def test_a_fault_is_named(tmp_path, files, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        for image in read_labelled_folder(write(tmp_path, files)):
            image.load()


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=7),
)


@given(st.sampled_from(["image_id", "category_id", "segmentation", "bbox"]), JSON)
def test_a_mangled_annotation_is_read_or_refused_by_name(tmp_path, key, value):
    try:
        masks = [
            image.load()[1] for image in read_labelled_folder(write(tmp_path, FLAT | {"x.json": coco(**{key: value})}))
        ]
    except InputError as error:
        assert "x.json" in str(error)
    else:
        assert sum("pit" in each for each in masks) == 1


def test_the_real_tiles(shared):
    images = read_labelled_folder(shared / "data/tiles/teach")
    assert (len(images), len({image.part for image in images})) == (626, 117)
    assert {image.kind for image in images} == {"good", "blowhole", "break", "crack", "fray"}
