import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from lineglass.defects.model import read_model
from lineglass_drivers.scenes.fillets import write_teaching_folder
from tests.defects.taught import backbone


def lineglass(*arguments, **environment):
    command = [sys.executable, "-m", "lineglass", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fillets")
    write_teaching_folder(folder, range(40), size=(480, 384))
    return folder


def test_json_is_one_line_that_names_the_model_and_its_page(folder, tmp_path):
    model, published = tmp_path / "new folder" / "fillets", backbone()
    done = lineglass("teach", folder, "--output", model, "--false-reject-budget", "7,5 %", "--jobs", 1, "--json")
    assert done.returncode == 0, done.stderr
    [line] = map(json.loads, done.stdout.splitlines())
    assert (line["model"], line["page"], line["false_reject_budget"]) == (str(model), f"{model}.html", 0.075)
    assert line["detection"]["images"] == line["false_rejects"]["images"] == 20
    assert line["detection"]["low"] <= line["detection"]["rate"] <= line["detection"]["high"]
    assert read_model(model).kinds == ["fan_bone"]
    assert line["close_ups"]
    assert np.array_equal(read_model(model).backbone.stem.weights, published.stem.weights)
    assert "<svg" in model.with_suffix(".html").read_text(encoding="utf-8")


def test_off_the_internet_it_says_so_and_still_gives_both_rates_with_intervals(folder, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "cache")}
    done = lineglass("teach", folder, "--output", tmp_path / "m", "--false-reject-budget", "0.1", **offline)
    assert "Teaching without close-ups" in done.stderr
    assert "takes no close-ups" in done.stdout
    assert "takes no close-ups" in (tmp_path / "m.html").read_text(encoding="utf-8")
    assert read_model(tmp_path / "m").backbone is None
    heading, false_rejects, detection = done.stdout.splitlines()[:3]
    assert "95% interval" in heading
    assert false_rejects.startswith("False rejects (budget 10%)")
    assert detection.startswith("Detection")
    assert "of 20" in detection


@pytest.mark.parametrize("budget", ["3", "0", "-1%", "nan", "3%%", "many"])
def test_a_budget_that_is_no_small_share_is_refused(folder, tmp_path, budget):
    done = lineglass("teach", folder, "--output", tmp_path / "m", f"--false-reject-budget={budget}")
    assert done.returncode == 1
    assert "such as 3% or 0.03" in done.stderr


@pytest.mark.parametrize(("option", "cause"), [("--close-ups", "expected the model"), ("--no-close-ups", "one or")])
def test_a_backbone_that_cannot_be_used_stops_the_teach_in(folder, tmp_path, option, cause):
    done = lineglass("teach", folder, "--output", tmp_path / "m", "--backbone", tmp_path / "absent", option)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert cause in done.stderr


def test_a_failed_teach_in_names_the_cause_and_keeps_the_old_model(folder, tmp_path):
    broken, model = shutil.copytree(folder, tmp_path / "broken"), tmp_path / "m"
    (broken / "masks/fan_bone/000007.png").unlink()
    model.write_text("old")
    done = lineglass("teach", broken, "--output", model, "--no-close-ups")
    assert (done.returncode, done.stdout, model.read_text()) == (1, "", "old")
    assert "000007.jpg has no mask" in done.stderr
