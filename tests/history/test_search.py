import errno
import os
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass.history.database import FILE_NAME, open_history
from lineglass.history.search import EXPORT_PAGE, Search, all_results, find_results
from lineglass_drivers.errors import InputError
from tests.history.samples import START, history_of, result

REASONS = ["ok", "defect", "ok", "unsure", "ok"]
# Times repeat and step back, as a clock that is being set does.
RESULTS = [
    result(
        n, part_id=n % 7, reason=REASONS[n % 5], time=START + timedelta(seconds=n * 37 % 40), source=f"a/{n % 3}.PNG"
    )
    for n in range(1, 121)
]
times = st.none() | st.integers(0, 41).map(lambda seconds: START + timedelta(seconds=seconds))


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with closing(history_of(tmp_path_factory.mktemp("history"), RESULTS)) as database:
        yield database


@given(
    st.builds(
        Search,
        since=times,
        until=times,
        verdict=st.sampled_from([None, "accept", "reject"]),
        reason=st.sampled_from([None, "ok", "unsure", "late"]),
        part=st.sampled_from([None, "1", "5", "2.png", "9" * 30, "' OR 1=1 --", "%"]),
        specimen=st.none(),
    ),
    st.integers(1, 30),
)
def test_pages_together_hold_what_a_plain_filter_finds(database, search, limit):
    expected = [
        one
        for one in RESULTS
        if (search.since or START) <= one.time < (search.until or START + timedelta(1))
        and search.verdict in (None, one.verdict)
        and search.reason in (None, one.reason)
        and search.part in (None, str(one.part_id), str(one.serial % 3), f"{one.serial % 3}.png")
    ]
    found = []
    while page := find_results(database, search, limit, after=found[-1].id if found else None):
        found += page
    in_order = [one.serial for one in sorted(expected, key=lambda one: (one.time, one.serial))]
    assert [one.serial for one in found] == in_order[::-1]
    assert [one.serial for one in all_results(database, search)] == in_order


def test_an_export_crosses_pages_of_one_time(tmp_path):
    count = 2 * EXPORT_PAGE + 1
    with closing(history_of(tmp_path, [result(n + 1, time=START) for n in range(count)])) as database:
        assert [one.serial for one in all_results(database, Search())] == list(range(1, count + 1))


def test_what_is_no_history_is_refused_and_left_alone(tmp_path):
    with pytest.raises(InputError, match="holds no history"):
        open_history(tmp_path)
    (tmp_path / FILE_NAME).write_text("a letter " * 100)
    with pytest.raises(InputError, match="not a database"):
        open_history(tmp_path, create=True)
    assert (tmp_path / FILE_NAME).read_text() == "a letter " * 100


def test_a_newer_format_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as newer:
        newer.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="version 99"):
        open_history(tmp_path)


@pytest.mark.parametrize(("code", "raised"), [(errno.EROFS, InputError), (errno.ENOSPC, OSError)])
def test_a_read_only_place_is_refused_and_a_full_disk_may_pass(tmp_path, monkeypatch, code, raised):
    """Under the systemd unit, the station file's own folder is read-only."""

    def mkdir(*_, **__):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(Path, "mkdir", mkdir)
    with pytest.raises(raised, match=os.strerror(code)):
        open_history(tmp_path / "history", create=True)
