import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from lineglass.defects.inspector import DefectInspector
from lineglass.defects.recipe import DefectRecipe
from lineglass.defects.search import MAX_CANDIDATES
from lineglass_drivers.errors import InputError
from lineglass_drivers.reasons import Reason
from tests.defects.products import PRODUCTS, cloth, tablet
from tests.defects.taught import taught

NAMES = ["cloth", "tablet"]


def inspector(name, **recipe):
    return DefectInspector(taught(name).model, DefectRecipe(**recipe))


def drawn(region, shape):
    return cv2.fillPoly(np.zeros(shape, np.uint8), [np.round(region.outline).astype(np.int32)], 1) > 0


@pytest.mark.parametrize("name", NAMES)
def test_unseen_good_parts_pass_and_unseen_defects_are_outlined(name):
    inspect, overlaps = inspector(name).inspect, []
    assert sum(inspect(PRODUCTS[name](seed, False)[0]).verdict == "accept" for seed in range(1000, 1040)) >= 36
    for image, mask in (PRODUCTS[name](seed, True) for seed in range(2000, 2040)):
        findings = inspect(image)
        if findings.verdict == "reject":
            inside = drawn(findings.regions[0], mask.shape)
            overlaps.append((inside & mask).sum() / (inside | mask).sum())
    assert len(overlaps) >= 37
    assert np.median(overlaps) > 0.5


@pytest.mark.parametrize("name", NAMES)
def test_depth_and_memory_layout_do_not_change_the_findings(name):
    inspect, image = inspector(name).inspect, PRODUCTS[name](2001, True)[0]
    expected, frozen = inspect(image), np.asfortranarray(image)
    frozen.flags.writeable = False
    assert inspect(frozen) == expected == inspect(image)
    deep = inspect(image.astype(np.uint16) * 257)
    assert deep.reason == expected.reason
    assert deep.score == pytest.approx(expected.score, rel=0.2, abs=0.5)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(np.zeros_like, id="black"),
        pytest.param(lambda image: image // 8, id="dim"),
        pytest.param(lambda image: np.full_like(image, 255), id="white"),
        pytest.param(lambda image: cv2.convertScaleAbs(image, alpha=3), id="saturated"),
        pytest.param(lambda image: cv2.GaussianBlur(image, (0, 0), 3), id="defocused"),
        pytest.param(lambda image: np.full_like(image, image.mean()), id="blank"),
        pytest.param(lambda image: np.random.default_rng(0).integers(0, 256, image.shape, np.uint8), id="noise"),
    ],
)
def test_a_spoilt_frame_is_never_accepted(name, spoil):
    findings = inspector(name).inspect(spoil(PRODUCTS[name](1000, False)[0]))
    assert findings.verdict == "reject"
    assert findings.score >= -0.11
    assert findings.detail


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (250, 30, 20)])
def test_a_mark_unlike_any_taught_defect_is_rejected_and_outlined(name, colour):
    image = cloth(1000, False)[0] if name == "cloth" else tablet(1000, False, [(110, 100)])[0]
    findings = inspector(name).inspect(cv2.circle(image, (110, 100), 10, colour, -1))
    assert findings.verdict == "reject"
    assert any(region.defect and math.dist(np.mean(region.outline, 0), (110, 100)) < 14 for region in findings.regions)


def test_another_product_is_rejected():
    assert inspector("cloth").inspect(PRODUCTS["brushed"](0, False)[0]).verdict == "reject"


@settings(max_examples=25)
@given(st.integers(16, 700), st.integers(16, 700), st.integers(0, 99), st.sampled_from(NAMES), st.integers(1, 5))
def test_speckle_of_any_size_gives_few_regions_inside_the_frame(rows, columns, seed, name, rounds):
    shape = (rows, columns, 3) if name == "tablet" else (rows, columns)
    image = np.random.default_rng(seed).choice(np.uint8([40, 200]), shape)
    findings = inspector(name, rounds=rounds).inspect(image)
    assert findings.verdict == "reject"
    assert len(findings.regions) <= 2 * MAX_CANDIDATES + 1
    for region in findings.regions:
        assert 1 <= region.round <= rounds
        assert (np.array(region.outline) >= -0.5).all()
        assert (np.array(region.outline) <= (columns, rows)).all()


@pytest.mark.parametrize(
    ("name", "image", "cause"),
    [
        ("cloth", np.zeros((99, 99, 3), np.uint8), "is colour, but the model was taught on grey"),
        ("tablet", np.zeros((99, 99), np.uint8), "is grey, but the model was taught on colour"),
        ("cloth", np.zeros((99, 99), np.float32), "uint8 or uint16"),
        ("cloth", np.zeros((3, 99), np.uint8), "too small"),
    ],
)
def test_an_unusable_image_is_refused_with_the_cause(name, image, cause):
    with pytest.raises(InputError, match=cause):
        inspector(name).inspect(image)


def test_sizes_in_mm_and_the_minimum_size():
    image, mask = tablet(2003, True)
    region = inspector("tablet", mm_per_px=0.1).inspect(image).regions[0]
    assert region.area_mm2 == pytest.approx(mask.sum() / 100, rel=0.4)
    assert inspector("tablet", min_area_px={"flaw": mask.sum() / 2}).inspect(image).verdict == "reject"
    excused = inspector("tablet", mm_per_px=0.1, min_area_mm2={"flaw": mask.sum() / 50}).inspect(image)
    assert excused.verdict == "accept"
    assert (excused.regions[0].label, excused.regions[0].defect) == ("flaw", False)


def test_a_minimum_size_needs_a_known_class_and_a_scale():
    with pytest.raises(InputError, match=r"'flow'.* are flaw"):
        inspector("tablet", min_area_px={"flow": 3})
    with pytest.raises(ValidationError, match="needs mm_per_px"):
        DefectRecipe(min_area_mm2={"flaw": 3})


@pytest.mark.parametrize("strength", [0.6, 1.0])
@pytest.mark.parametrize("radius", [35, 60])
def test_a_stain_over_most_or_all_of_a_part_is_rejected(strength, radius):
    for seed in range(500, 506):
        image = tablet(seed, False, [(150, 100)])[0]
        stained = (cv2.circle(np.zeros((200, 300), np.uint8), (150, 100), radius, 1, -1) > 0) & (image[..., 0] < 130)
        image[stained] = image[stained] + np.multiply((0, 20, -39), strength)
        assert inspector("tablet").inspect(image).verdict == "reject"


@pytest.mark.parametrize("box", [(110, 60, 80, 80), (0, 70, 300, 60)])
def test_a_region_of_interest_inside_a_good_part_does_not_make_it_look_hazy_or_odd(box):
    image = tablet(500, False, [(150, 100)])[0]
    assert inspector("tablet", region_of_interest=box).inspect(image).reason == Reason.OK


def test_only_the_region_of_interest_counts():
    image, mask = cloth(2000, True)
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    around = inspector("cloth", region_of_interest=(x - 5, y - 5, width + 10, height + 10)).inspect(image)
    assert (drawn(around.regions[0], mask.shape) & mask).any()
    assert around.verdict == "reject"
    assert inspector("cloth", region_of_interest=(0, 0, x - 15, 224)).inspect(image).verdict == "accept"
    with pytest.raises(InputError, match="outside the 224x224 image"):
        inspector("cloth", region_of_interest=(200, 0, 50, 50)).inspect(image)


def test_each_part_on_the_belt_is_judged_apart():
    image = tablet(1001, False, [(60, 100), (295, 90)])[0]
    image[:, 120:235] = tablet(2001, True, [(177, 110)])[0][:, 120:235] * (
        image[0, 0, 0] / tablet(2001, True)[0][0, 0, 0]
    )
    good, bad, entering = sorted(inspector("tablet").inspect_parts(image), key=lambda view: view.centre)
    assert (good.verdict, good.whole, bad.reason, bad.whole) == ("accept", True, Reason.DEFECT, True)
    assert (entering.verdict, entering.whole) == ("reject", False)
    assert good.centre == pytest.approx((60, 100), abs=2)
    assert good.area_px == pytest.approx(math.pi * 47**2, rel=0.2)
    cut = inspector("tablet", region_of_interest=(0, 0, 170, 200)).inspect_parts(image)
    assert [view.whole for view in cut] == [True, False]


@pytest.mark.parametrize("gap", [88, 70, 40])
def test_touching_parts_are_never_accepted(gap):
    image = tablet(1000, False, [(100, 100), (100 + gap, 105)])[0]
    assert [view.verdict for view in inspector("tablet").inspect_parts(image)] == ["reject"]
    assert inspector("tablet").inspect(image).verdict == "reject"


def test_a_part_that_the_frame_cuts_is_not_accepted_but_one_that_the_region_of_interest_cuts_is():
    assert inspector("tablet").inspect(tablet(1000, False, [(35, 100)])[0]).reason == Reason.UNSURE
    half = inspector("tablet", region_of_interest=(0, 0, 150, 200))
    assert half.inspect(tablet(1000, False, [(150, 100)])[0]).verdict == "accept"


def test_an_empty_belt_has_no_parts_and_a_black_or_white_frame_is_an_error():
    empty = tablet(1000, False, [])[0]
    assert inspector("tablet").inspect_parts(empty) == []
    assert inspector("tablet").inspect(empty).reason == Reason.NO_PART
    for level, cause in (0, "black"), (255, "saturated"):
        with pytest.raises(InputError, match=cause):
            inspector("tablet").inspect_parts(np.full_like(empty, level))


def test_parts_that_fill_the_frame_cannot_be_followed():
    with pytest.raises(InputError, match="triggered mode"):
        inspector("cloth").inspect_parts(cloth(0, False)[0])
