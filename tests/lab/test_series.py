import io
import json

import pytest

from lineglass.findings import failure
from lineglass.lab.results import MAX_LINE_CHARACTERS, parse_results
from lineglass.lab.series import summarise_series
from lineglass_drivers.errors import InputError
from tests.hardness.readings import findings

READINGS = [findings(hv) for hv in (590, 600, 610)]


def test_figures_of_a_known_series():
    series = summarise_series(READINGS, 570, 660)
    assert (series.n, series.load, series.out_of_tolerance) == (3, "HV 1", 0)
    figures = series.mean_hv, series.standard_deviation_hv, series.range_hv, series.cp, series.cpk
    assert figures == pytest.approx((600, 10, 20, 1.5, 1))


def test_one_limit_gives_only_cpk():
    series = summarise_series(READINGS, max_hv=594)
    assert (series.cp, series.cpk, series.out_of_tolerance) == (None, pytest.approx(-0.2), 2)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_too_few_or_equal_readings_give_no_capability(count):
    series = summarise_series(READINGS[:1] * count, 500, 700)
    assert (series.n, series.cp, series.cpk) == (count, None, None)


def test_what_does_not_count_is_listed():
    series = summarise_series([*READINGS, findings(900, "blurred.png", status="review"), failure("cut.png", "damaged")])
    assert (series.n, series.mean_hv) == (3, 600)
    assert [(one.source, one.why) for one in series.left_out] == [
        ("blurred.png", "needs review: out of focus"),
        ("cut.png", "damaged"),
    ]


def test_loads_are_not_mixed():
    with pytest.raises(InputError, match="mix HV 1 and HV 5"):
        summarise_series([*READINGS, findings(600, load="HV5")])


def test_a_stations_lines_are_put_in_time_order_and_keep_their_origin():
    lines = [
        json.dumps(json.loads(one.as_json()) | {"time": f"2026-03-01T10:00:0{9 - i}Z", "origin": "replay", "run": "x"})
        for i, one in enumerate(READINGS)
    ]
    results = parse_results(io.StringIO("\n".join([*lines, "\r\n"])), "history")
    assert [result.hv for result in results] == [610, 600, 590]
    assert summarise_series(results).not_live == ["replay"]


@pytest.mark.parametrize("line", ['{"source": "a"', "[]", '{"hv": 3}'])
def test_a_bad_line_is_named(line):
    with pytest.raises(InputError, match="results, line 2: not a result"):
        parse_results(io.StringIO(f"{READINGS[0].as_json()}\n{line}"), "results")


def test_a_file_with_no_line_ends_is_refused_at_the_limit():
    file = io.StringIO("x" * 2 * MAX_LINE_CHARACTERS)
    with pytest.raises(InputError, match="line 1: over the limit"):
        parse_results(file, "results")
    assert file.tell() == MAX_LINE_CHARACTERS + 1
