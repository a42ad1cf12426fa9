import json
import shutil
import subprocess
import sys

import pytest

from lineglass.defects.model import read_model
from lineglass_drivers.scenes.fillets import write_teaching_folder


def lineglass(*arguments):
    command = [sys.executable, "-m", "lineglass", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fillets")
    write_teaching_folder(folder, range(40), size=(480, 384))
    return folder


def test_json_is_one_line_that_names_the_model_and_its_page(folder, tmp_path):
    model = tmp_path / "new folder" / "fillets"
    done = lineglass("teach", folder, "--output", model, "--false-reject-budget", "7,5 %", "--jobs", 1, "--json")
    assert done.returncode == 0, done.stderr
    [line] = map(json.loads, done.stdout.splitlines())
    assert (line["model"], line["page"], line["false_reject_budget"]) == (str(model), f"{model}.html", 0.075)
    assert line["detection"]["images"] == line["false_rejects"]["images"] == 20
    assert line["detection"]["low"] <= line["detection"]["rate"] <= line["detection"]["high"]
    assert read_model(model).kinds == ["fan_bone"]
    assert "<svg" in model.with_suffix(".html").read_text(encoding="utf-8")


def test_the_table_gives_both_rates_with_intervals(folder, tmp_path):
    done = lineglass("teach", folder, "--output", tmp_path / "m", "--false-reject-budget", "0.1")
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


def test_a_failed_teach_in_names_the_cause_and_keeps_the_old_model(folder, tmp_path):
    broken, model = shutil.copytree(folder, tmp_path / "broken"), tmp_path / "m"
    (broken / "masks/fan_bone/000007.png").unlink()
    model.write_text("old")
    done = lineglass("teach", broken, "--output", model)
    assert (done.returncode, done.stdout, model.read_text()) == (1, "", "old")
    assert "000007.jpg has no mask" in done.stderr
