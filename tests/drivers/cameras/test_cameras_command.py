import json
import os
import subprocess
import sys

import pytest

from lineglass_drivers.cameras.genicam.producers import Survey, survey
from lineglass_drivers.errors import InputError
from tests.drivers.cameras.support import TLSIMU_MONO, tlsimu_cti, viky_cti


def cameras(*arguments, path=""):
    command = [sys.executable, "-m", "lineglass", "cameras", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"GENICAM_GENTL64_PATH": path})


def test_json_lists_the_cameras_of_every_producer_once():
    folders = [viky_cti().parent, tlsimu_cti().parent, viky_cti().parent, viky_cti().parent / "absent"]
    run = cameras("--json", path=os.pathsep.join(map(str, folders)))
    listed = [(line["serial"], line["vendor"], line["model"]) for line in map(json.loads, run.stdout.splitlines())]
    assert len(listed) == 7
    assert {("0", "Machine Vision Games Ltd.", "Viky"), (TLSIMU_MONO, "EMVA_D", "TLSimuMono")} <= set(listed)
    assert "absent: no such file or folder" in run.stderr


def test_the_table_lists_them_too():
    assert cameras("--cti", viky_cti()).stdout.count("Viky") == 3


def test_an_empty_list_is_explained(tmp_path):
    run = cameras("--json", path=str(tmp_path))
    assert (run.returncode, run.stdout) == (0, "")
    assert f"{tmp_path}: no .cti file in this folder" in run.stderr
    assert "power and cable" in Survey([viky_cti()], [], []).explain_empty()


@pytest.mark.parametrize(("content", "message"), [(None, "no such file"), (b"text", "cannot be loaded")])
def test_a_wrong_producer_is_an_error_and_not_an_empty_list(tmp_path, content, message):
    path = tmp_path / "maker.cti"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=f"maker.cti: {message}"), survey(path):
        pass


def test_a_library_of_another_kind_is_no_producer():
    library = next(viky_cti().parent.glob("*MathParser*"))
    with pytest.raises(InputError, match="not a GenTL producer"), survey(library):
        pass
