from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from lineglass.defects import simulated_model
from lineglass.defects.inspector import DefectInspector
from lineglass.defects.model import read_model
from lineglass.defects.simulated_model import simulated_model_path
from lineglass_drivers.scenes.belt import Belt
from lineglass_drivers.scenes.fillets import render_fillet, write_teaching_folder
from tests.benchmarks.belt import Film


@pytest.fixture(scope="module")
def inspector():
    return DefectInspector(read_model(simulated_model_path()))


def test_it_judges_unseen_single_fillets(inspector):
    verdicts = [inspector.inspect(render_fillet(seed, defective=seed % 2 == 1).image).verdict for seed in range(40)]
    assert verdicts[0::2].count("accept") >= 19
    assert verdicts[1::2].count("reject") >= 19


def test_it_judges_each_fillet_of_a_belt_once_through_a_stop(inspector):
    film = Film(Belt(3, parts_per_s=2.5, touching_share=0.15), inspector, count=48, fps=6)
    counts = film.tally(film.track())
    assert counts["no verdict"] == counts["judged twice"] == counts["stretches"] == 0
    assert counts["touching accepted"] == 0 < counts["touching"]
    assert counts["defective accepted"] <= 1 < counts["defective"]
    assert counts["good accepted"] >= counts["good"] - 2


def test_it_is_taught_once_even_in_a_race_and_again_when_damaged_or_stale(tmp_path, monkeypatch):
    (source := tmp_path / "fillet_source").mkdir()
    (source / "__init__.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(simulated_model, "SOURCE_PACKAGES", [source.name])
    monkeypatch.setattr(simulated_model, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(simulated_model, "TEACHING_SEEDS", range(30))
    monkeypatch.setattr(simulated_model, "write_teaching_folder", partial(write_teaching_folder, size=(480, 384)))

    with ThreadPoolExecutor(2) as pool:
        [path] = set(pool.map(simulated_model_path, [None, None]))
    assert list(path.parent.iterdir()) == [path]
    assert simulated_model_path(lambda *_: pytest.fail("taught again")) == path

    path.write_bytes(path.read_bytes()[:100])
    assert read_model(simulated_model_path()).kinds == ["fan_bone"]

    (source / "__init__.py").write_text("# changed")
    assert simulated_model_path() != path
