from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from lineglass.history import archivist as archiving
from lineglass.history.archivist import Archivist
from lineglass.history.database import microseconds, open_history
from lineglass.history.images import encode_png, write_image
from lineglass.history.retention import tidy, used_bytes
from lineglass.history.search import Search, all_results, find_gaps
from lineglass.history.settings import HistorySettings
from lineglass.history.specimens import Specimen, file_result, save_specimen
from lineglass.history.writing import add_image, add_missing_image, begin_run
from lineglass_drivers.images import decode_image
from tests.history.samples import START, history_of, result
from tests.station.rig import wait_for


def start(folder, run="a", **options):
    return Archivist(HistorySettings(folder=folder), "line", run, **options)


def contents(folder):
    with closing(open_history(folder)) as database:
        gaps = [(gap.what, gap.first_serial, gap.last_serial, gap.count) for gap in find_gaps(database, Search())]
        return list(all_results(database, Search())), gaps[::-1]


@pytest.mark.parametrize("hurry", [False, True])
@pytest.mark.parametrize(("shape", "dtype"), [((40, 50), np.uint8), ((40, 50, 3), np.uint8), ((40, 50), np.uint16)])
def test_evidence_keeps_every_pixel(shape, dtype, hurry):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)
    assert np.array_equal(decode_image(encode_png(pixels, hurry=hurry), "evidence"), pixels)


def test_jumps_in_the_serial_and_lost_images_are_gaps(tmp_path):
    archivist = start(tmp_path)
    for serial in (3, 4, 5, 9):
        archivist.add_result(result(serial))
    archivist.miss_image(result(3), "gone")
    archivist.miss_image(result(5), "gone")
    archivist.add_image(result(9), np.zeros((4, 4), np.uint8))
    archivist.close(60)
    results, gaps = contents(tmp_path)
    assert [(one.serial, bool(one.image)) for one in results] == [(3, False), (4, False), (5, False), (9, True)]
    assert gaps == [("results", 1, 2, 2), ("results", 6, 8, 3), ("images", 3, 5, 2)]


def test_an_image_file_is_read_again_unless_it_has_changed(tmp_path):
    pixels, source = np.arange(16, dtype=np.uint8).reshape(4, 4), tmp_path / "a.png"
    source.write_bytes(encode_png(pixels))
    archivist = start(tmp_path / "data", image_files=tmp_path)
    for serial, hours in ((1, 1), (2, -1)):
        inspected = result(serial, source=str(source), time=datetime.now(UTC) + timedelta(hours=hours))
        archivist.add_result(inspected)
        archivist.add_image(inspected, None)
    archivist.close(60)
    (changed, unchanged), gaps = contents(tmp_path / "data")
    assert np.array_equal(decode_image((tmp_path / "data" / unchanged.image).read_bytes(), "evidence"), pixels)
    assert (changed.image, gaps) == (None, [("images", 2, 2, 1)])


def test_only_a_run_that_was_never_closed_leaves_an_open_gap(tmp_path):
    start(tmp_path, "closed").close(60)
    with closing(open_history(tmp_path)) as database:
        begin_run(database, "line", "killed")
        begin_run(database, "another line", "running")
    start(tmp_path, "next").close(60)
    assert contents(tmp_path)[1] == [("results", 1, None, None)]


def test_a_held_disk_delays_nobody_and_its_overflow_is_a_gap(tmp_path, monkeypatch):
    monkeypatch.setattr(archiving, "BACKLOG_ENTRIES", 5)
    archivist = start(tmp_path)
    with closing(open_history(tmp_path)) as other, other.transaction():
        for serial in range(1, 9):
            archivist.add_result(result(serial))
        assert archivist.waiting == 5
    wait_for(lambda: archivist.counts["stored"] == 5)
    archivist.close(60)
    assert contents(tmp_path)[1] == [("results", 6, 8, 3)]


@pytest.fixture
def pictured(tmp_path):
    """400 results of 5 kB. The first 20 have an image of 100 kB, and the first belongs to a specimen."""
    results = [result(n, detail="x" * 5000, time=START + timedelta(hours=n)) for n in range(1, 401)]
    with closing(history_of(tmp_path, results)) as database:
        for one in results[:20]:
            add_image(database, one.run, one.serial, write_image(tmp_path, one, bytes(100_000)))
        file_result(database, 1, save_specimen(database, Specimen(name="shaft")))
        yield database


def tidied(database, now=None, **limits):
    while tidy(database, HistorySettings(folder=database.folder, **limits), now or datetime.now(UTC)):
        pass
    results = list(all_results(database, Search()))
    assert {database.folder / one.image for one in results if one.image} == set(database.folder.rglob("*.png"))
    return [one.serial for one in results], [one.serial for one in results if one.image]


def test_the_quota_takes_old_images_before_any_result_and_specimens_last(pictured):
    serials, with_image = tidied(pictured, quota_mb=used_bytes(pictured) / 1e6 - 0.45)
    assert (len(serials), with_image) == (400, [1, *range(7, 21)])
    serials, with_image = tidied(pictured, quota_mb=1)
    assert with_image == []
    assert serials == [1, *range(serials[1], 401)]
    assert 0.6e6 < used_bytes(pictured) <= 1e6


def test_age_takes_images_and_results_but_no_specimen(pictured):
    now = START + timedelta(days=20, hours=10.5)
    assert tidied(pictured, now, keep_images_days=20) == (list(range(1, 401)), [1, *range(11, 21)])
    assert tidied(pictured, now, keep_days=10) == ([1, *range(251, 401)], [1])


def test_gaps_go_with_the_results_of_their_time(pictured):
    for serial, cause in ((30, "early"), (390, "late")):
        add_missing_image(pictured, "a", serial, cause)
        noticed = microseconds(START + timedelta(hours=serial))
        pictured.execute("UPDATE gaps SET time = ? WHERE cause = ?", (noticed, cause))
    tidied(pictured, START + timedelta(days=20), keep_days=10)
    assert [gap.cause for gap in find_gaps(pictured, Search())] == ["late"]
