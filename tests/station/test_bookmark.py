"""Which recipe a station starts on."""

import sys

import pytest

from lineglass.station.bookmark import Bookmark
from lineglass.station.station_file import read_station
from tests.console.rig import ServedStation, indentation_png
from tests.station.rig import FAULT, READY, RunningStation, lineglass, simulated_station, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="moves the state folder as Linux does")
TIMING = "[timing]\ndeadline_ms = 20000\npairing_ms = 5000\n"


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


def recipe(number, name, max_hv=540):
    named = f'name = "{name}"\n' if name else ""
    return f'[recipes.{number}]\n{named}hardness = {{ um_per_px = 0.2, load = "HV1", max_hv = {max_hv} }}\n'


def station_with(*recipes, trigger="software"):
    """Recipe 1 accepts each of its parts, and the others accept none."""
    return simulated_station(f'trigger = "{trigger}"\nbad_share = 0', "".join(recipes) + TIMING, "workers = 1")


def marks(state):
    return [file.read_text() for file in state.rglob("*.json")]


def bookmark_of(folder, *recipes):
    (file := folder / "station.toml").write_text(station_with(*recipes))
    return Bookmark(file, {number: each.load() for number, each in read_station(file).all_recipes.items()})


def choose(folder, state, number, *recipes):
    bookmark = bookmark_of(folder, *recipes)
    bookmark.recall()
    bookmark.keep(number, print)
    wait_for(lambda: f'"number":{number},' in marks(state)[0])


def test_a_killed_station_comes_back_on_the_plcs_recipe_and_a_replay_leaves_it_alone(tmp_path, state, plc):
    with RunningStation(tmp_path, station_with(recipe(2, "soft")), *plc.options) as station:
        station.ready()
        plc.arm()
        plc.write(102, 2)
        wait_for(lambda: "soft" in marks(state)[0])
        station.process.kill()

    (tmp_path / "a.png").write_bytes(indentation_png(700))
    kept, renumbered = marks(state), station_with(recipe(2, "other", 600), recipe(5, "soft"), trigger="free")
    with RunningStation(tmp_path, renumbered, "--replay", tmp_path / "a.png") as replay:
        assert replay.wait() == 0
    assert [(result["recipe_number"], result["reason"]) for result in replay.results] == [(1, "ok")]
    assert marks(state) == kept

    with RunningStation(tmp_path, renumbered, *plc.options) as station:
        station.until(lambda: station.results)
        plc.arm()
        assert plc.read().recipe == 5
    assert (station.results[0]["recipe"], station.results[0]["reason"]) == ("soft", "out_of_tolerance")


def test_without_its_last_recipe_a_station_accepts_nothing_until_one_is_selected(tmp_path, state, plc):
    choose(tmp_path, state, 2, recipe(2, "soft"))
    with ServedStation(tmp_path, station_with(recipe(2, "other")), *plc.options, history=False) as station:
        station.until(lambda: plc.write(100, 0, 0, 0) or plc.read().status & FAULT)
        plc.write(100, 0, 0, 0)
        before = plc.inspect(1)
        assert station.http.post("/api/images", content=indentation_png(700)).status_code == 409
        plc.write(102, 1)
        after = plc.inspect(2)
    assert (before.verdict, before.recipe, before.status & (READY | FAULT)) == (2, 0, FAULT)
    assert "select a recipe" in station.results[0]["detail"]
    assert (after.verdict, after.recipe, after.status & (READY | FAULT)) == (1, 1, READY)


@pytest.mark.parametrize(
    ("then", "now", "number"),
    [
        ([(2, "a")], [(2, "b"), (3, "a", 500)], 3),
        ([(2, None), (3, None, 500)], [(2, None, 500), (3, None)], 3),
        ([(2, None), (3, None)], [(3, None), (2, None)], 2),
        ([(2, None)], [(2, None, 500)], 0),
        ([(2, "a"), (3, "a", 500)], [(3, "a", 500)], 0),
        ([(2, "a")], [(2, "a", 400), (3, "a", 500)], 0),
        ([(2, "a")], [], 1),
    ],
)
def test_a_recipe_is_found_again_by_its_contents_or_by_a_name_of_its_own(tmp_path, state, then, now, number):
    choose(tmp_path, state, 2, *(recipe(*each) for each in then))
    assert bookmark_of(tmp_path, *(recipe(*each) for each in now)).recall() == number


def test_a_choice_that_was_cut_off_is_no_choice(tmp_path, state):
    choose(tmp_path, state, 2, recipe(2, "soft"))
    next(state.rglob("*.json")).write_bytes(b"")
    assert bookmark_of(tmp_path, recipe(2, "soft")).recall() == 0


def test_a_state_folder_that_cannot_be_written_stops_the_start(tmp_path, state):
    state.touch()
    (tmp_path / "station.toml").write_text(station_with(recipe(2, "soft"), trigger="free"))
    done = lineglass("run", tmp_path / "station.toml", "--publish", "tcp://127.0.0.1:*")
    assert done.returncode == 1
    assert "cannot remember the active recipe" in done.stderr
