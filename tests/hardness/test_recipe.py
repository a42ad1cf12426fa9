import datetime
import subprocess
import sys

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from lineglass.hardness.calibration import Calibration, read_calibrations, store_calibration
from lineglass.hardness.conditions import ImageEntry
from lineglass.hardness.inspector import HardnessInspector
from lineglass.hardness.recipe import HardnessRecipe
from lineglass_drivers.errors import InputError
from lineglass_drivers.images import decode_image
from lineglass_drivers.scenes.indentations import render_indentations
from tests.hardness.readings import SIZE, indentation, judged

DATE = datetime.date(2026, 3, 1)


def calibration(x, y=None):
    return Calibration(um_per_px_x=x, um_per_px_y=y or x, image_size=SIZE, date=DATE)


OBJECTIVES = {"10x": calibration(1), "50x": calibration(0.2)}
HV_640 = indentation(294.83)


def test_a_reading_names_its_calibration_and_uses_both_scales():
    recipe = HardnessRecipe(objectives={"20x": calibration(0.5, 1)}, objective="20X", load="294.2 N", dwell_s=20)
    (reading,) = judged(recipe, [indentation(589.66, 294.83)]).indentations
    assert reading.diagonals_um == (294.83, 294.83)
    assert (reading.designation, reading.calibration, reading.calibration_date) == ("640 HV 30/20", "20x", DATE)
    assert reading.hv_uncertainty == pytest.approx(640 * 2 / 442.2, abs=0.01)


@pytest.mark.parametrize(
    ("settings", "found", "reason"),
    [
        ({}, [HV_640], "ok"),
        ({"min_hv": 600, "max_hv": 641}, [HV_640, indentation(50, centre=(60, 60))], "ok"),
        ({"min_hv": 641}, [HV_640], "out_of_tolerance"),
        ({"max_hv": 639}, [HV_640], "out_of_tolerance"),
        ({"max_hv": 641, "guard_band": True}, [HV_640], "unsure"),
        ({"max_hv": 650, "guard_band": True}, [HV_640], "ok"),
        ({"min_hv": 1}, [indentation(294.83, status="review"), HV_640], "unsure"),
        ({"min_hv": 1}, [], "no_part"),
        ({"min_hv": 1, "load": None}, [HV_640], "no_hv"),
        ({"um_per_px": None}, [HV_640], "no_hv"),
        ({}, [indentation(300, 280)], "ok"),
        ({"reject_on": ["diagonal_difference"]}, [indentation(300, 280)], "rule_failed"),
        ({"reject_on": ["edge_distance"]}, [HV_640], "ok"),
    ],
)
def test_verdicts(settings, found, reason):
    findings = judged(HardnessRecipe(**{"um_per_px": 1, "load": "HV30", **settings}), found)
    assert findings.reason == reason and (findings.verdict == "accept") == (reason == "ok")


@pytest.mark.parametrize(
    ("pattern", "source", "objective", "load"),
    [
        ("*_{objective}_{load}", "lab/gear_7_50x_HV0,2.PNG", "50x", "HV 0.2"),
        ("*_{objective}_{load}.png", r"C:\50x\gear_10X_500gf.png", "10x", "HV 0.5"),
        ("*{load}*{objective}*", "a HV0.25 b 50x 3.tif", "50x", "HV 0.25"),
        ("{objective}-*", "50x-HV5.png", "50x", "HV 3"),
        ("*{load}*", "gear_2.5kg_1.png", "10x", "HV 2.5"),
    ],
)
def test_conditions_from_the_name(pattern, source, objective, load):
    recipe = HardnessRecipe(objectives=OBJECTIVES, name_pattern=pattern, objective="10x", load="HV3")
    conditions = recipe.conditions(source, SIZE)
    assert (conditions.calibration, conditions.load, conditions.problem) == (objective, load, None)


@pytest.mark.parametrize(
    ("settings", "source", "size", "cause"),
    [
        ({"name_pattern": "*{objective}*"}, "a_150x.png", SIZE, "does not match the pattern"),
        ({"name_pattern": "*{objective}*"}, "a_2.10x.png", SIZE, "does not match the pattern"),
        ({"name_pattern": "*{load}*"}, "HV1_was_HV5.png", SIZE, "more than one way"),
        ({"name_pattern": "*{load}*"}, "a_HV05.png", SIZE, "could mean"),
        ({"images": {"a.png": {"load": "HV1"}}}, "ba.png", SIZE, "not on the image list"),
        ({"images": {"A.png": {"objective": "5x"}}}, "a.png", SIZE, "'5x' has no calibration"),
        ({}, "a.png", (500, 400), "calibrated on 1000x800 images, and this one is 500x400"),
        ({"objective": None}, "a.png", SIZE, "no objective"),
    ],
)
def test_no_hv_is_guessed(settings, source, size, cause):
    recipe = HardnessRecipe(**{"objectives": OBJECTIVES, "objective": "10x", "load": "HV1", **settings})
    findings = judged(recipe, [HV_640], source, size)
    assert findings.indentations[0].hv is None and findings.reason == "no_hv" and cause in findings.detail


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"um_per_px": 1, "objectives": OBJECTIVES}, "not both"),
        ({"objective": "10x"}, "needs its calibration"),
        ({"name_pattern": "{lod}"}, "must hold"),
        ({"name_pattern": "{load}", "image_list": "a.csv"}, "only one"),
        ({"min_hv": 5, "max_hv": 4}, "must be below"),
        ({"load": "10"}, "not a load"),
        ({"um_per_px": 0}, "greater than"),
    ],
)
def test_contradictions_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        HardnessRecipe(**settings)


def test_a_resolved_recipe_needs_no_file(tmp_path):
    for name, stored in OBJECTIVES.items():
        store_calibration(tmp_path / "scales.json", name, stored)
    (tmp_path / "list.csv").write_text("Image;Lens;Load;Edge distance (mm)\nA;10x;HV 30;0,5\nold\\a.png;50x;HV0,2;\n")
    tables = {"calibration_file": "scales.json", "image_list": "list.csv"}
    text = HardnessRecipe.model_validate(tables, context={"folder": tmp_path}).resolved().model_dump_json()
    assert tmp_path.name not in text
    recipe = HardnessRecipe.model_validate_json(text).resolved()
    (reading,) = judged(recipe, [HV_640], "new/a.png").indentations
    assert reading.designation == "640 HV 30" and [check.rule for check in reading.failed_rules] == ["edge_distance"]
    assert recipe.conditions("x/old/a.png", SIZE).load == "HV 0.2"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,load\na,HV1\nA,HV2\n", "line 3: 'A' is listed above"),
        ("file,load\na,\n", "line 2: load is empty"),
        ("file,load\na,1\n", "line 2: load: '1' is not a load"),
        ("file,load,load (gf)\na,HV1,500\n", "line 2: its columns give both HV 0.5 and HV 1"),
        ("file,weight\na,HV1\n", "no column named objective, load"),
    ],
)
def test_a_bad_list_is_refused_up_front(tmp_path, text, cause):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        HardnessRecipe(image_list=tmp_path / "list.csv").resolved()


def test_a_calibration_that_cannot_be_stored_names_its_file(tmp_path):
    path = tmp_path / "missing" / "scales.json"
    with pytest.raises(FileNotFoundError) as refusal:
        store_calibration(path, "10x", calibration(1))
    assert refusal.value.filename == str(path)


def test_renewing_a_calibration_keeps_the_others_and_the_old_one(tmp_path):
    path = tmp_path / "scales.json"
    assert [store_calibration(path, name, stored) for name, stored in OBJECTIVES.items()] == [None, None]
    assert store_calibration(path, "10X", calibration(1.01)) == OBJECTIVES["10x"]
    assert read_calibrations(path) == {"50x": OBJECTIVES["50x"], "10X": calibration(1.01)}
    assert path.read_text().count("image_size") == 3


@pytest.mark.parametrize("text", ["", "[]", '{"version": 2, "objectives": {}}'])
def test_a_foreign_file_is_never_overwritten(tmp_path, text):
    (tmp_path / "scales.json").write_text(text)
    with pytest.raises(InputError, match="not a version 1 calibration file"):
        store_calibration(tmp_path / "scales.json", "10x", calibration(1))
    assert (tmp_path / "scales.json").read_text() == text


def test_the_inspector_reads_a_rendered_indentation():
    image = render_indentations(1, size=SIZE, diagonal_px=294.83).image
    findings = HardnessInspector(HardnessRecipe(um_per_px=1, load="HV30", min_hv=600)).inspect(image, "a.png")
    assert findings.verdict == "accept" and findings.indentations[0].hv == pytest.approx(640, rel=0.04)


def test_the_recipe_loads_no_numerical_library():
    code = "import sys, lineglass.hardness.recipe; sys.exit(bool({'numpy', 'numba', 'cv2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_diagonal_is_the_same_from_every_depth_and_format():
    grey = render_indentations(2, size=(640, 480), diagonal_px=200).image
    files = {
        "12-bit.png": np.round(grey / 255 * 4095).astype(np.uint16),
        "16-bit.tif": np.dstack([grey.astype(np.uint16) * 257] * 3),
        "float.tif": grey.astype(np.float32) / 255,
        "alpha.png": np.dstack([grey, grey, grey, grey * 0 + 255]),
        "grey.bmp": grey,
        "grey.jpg": grey,
    }
    inspect = HardnessInspector().inspect
    expected = inspect(grey).indentations[0].diagonals_px
    for name, pixels in files.items():
        image = decode_image(cv2.imencode(name[-4:], pixels)[1].tobytes(), name)
        assert inspect(image).indentations[0].diagonals_px == pytest.approx(
            expected, abs=0.5 if "jpg" in name else 0.05
        )


@pytest.mark.parametrize(
    ("heading", "cell"), [("Load (gf)", "500"), ("Test force [N]", "4,903"), ("Load HV", "0,5"), ("load_g", "HV0.5")]
)
def test_a_heading_gives_the_unit_of_its_loads(tmp_path, heading, cell):
    (tmp_path / "list.csv").write_text(f"File;Objective;{heading}\na;10x;{cell}\n")
    recipe = HardnessRecipe(objectives=OBJECTIVES, load="HV1", image_list=tmp_path / "list.csv").resolved()
    assert recipe.conditions("a.png", SIZE).load == "HV 0.5"


@pytest.mark.parametrize(
    ("told", "source", "typed", "um_per_px", "expected"),
    [
        ({"name_pattern": "*_{objective}_{load}"}, "a_50x_HV10.png", {"objective": "10x"}, None, (1, "HV 10")),
        ({"name_pattern": "*_{objective}_{load}"}, "a_50x_HV10.png", {"load": "HV5"}, None, (0.2, "HV 5")),
        ({"name_pattern": "*_{objective}_{load}"}, "a_50x_HV10.png", {}, 3, (3, "HV 10")),
        ({"name_pattern": "*_{objective}_{load}"}, "a.png", {"load": "HV5"}, None, (None, "HV 5")),
        ({"name_pattern": "*_{load}"}, "a.png", {"load": "HV5"}, None, (1, "HV 5")),
        ({"name_pattern": "*_{load}"}, "a.png", {"objective": "50x"}, None, (0.2, None)),
        ({"images": {"a": {"load": "HV10"}}}, "a.png", {"objective": "50x"}, None, (0.2, "HV 10")),
        ({"images": {"a": {"load": "HV10"}}}, "b.png", {"objective": "50x"}, None, (0.2, None)),
    ],
)
def test_what_an_operator_leaves_untyped_never_falls_back_on_the_default(told, source, typed, um_per_px, expected):
    recipe = HardnessRecipe(objectives=OBJECTIVES, objective="10x", load="HV1", **told)
    conditions = recipe.for_image(source, ImageEntry(**typed), um_per_px).conditions(source, SIZE)
    assert (conditions.scale and conditions.scale.um_per_px_x, conditions.load) == expected


def test_a_typed_load_keeps_the_listed_edge_distance():
    recipe = HardnessRecipe(um_per_px=1, images={"a": {"edge_distance_mm": 0.1}})
    assert recipe.for_image("A.png", ImageEntry(load="HV1")).conditions("A.png", SIZE).edge_distance_mm == 0.1
