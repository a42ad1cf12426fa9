from datetime import UTC, datetime

import pytest

from lineglass.hardness.calibration import ReferenceBlock
from lineglass.lab.block_check import check_block, log_check
from lineglass_drivers.errors import InputError
from tests.hardness.readings import findings

NOW = datetime(2026, 3, 1, tzinfo=UTC)
READINGS = [findings(hv) for hv in (606, 609, 612, 615, 618)]


def checked(results=READINGS, **block):
    limits = {"hv": 600, "max_bias_percent": 2, "max_repeatability_percent": 2}
    return check_block(results, ReferenceBlock(**limits | block), NOW)


def test_bias_and_repeatability():
    check = checked()
    assert (check.bias_hv, check.bias_percent, check.repeatability_hv) == pytest.approx((12, 2, 12))
    assert (check.repeatability_percent, check.outcome) == (pytest.approx(100 * 12 / 612), "passed")


@pytest.mark.parametrize(
    ("results", "block", "outcome", "note"),
    [
        (READINGS, {"hv": 630}, "failed", "bias"),
        (READINGS, {"max_repeatability_percent": 1.9}, "failed", "repeatability"),
        (READINGS, {"max_bias_percent": None}, "incomplete", "no limit"),
        (READINGS[:4], {}, "incomplete", "5 readings are needed"),
        ([*READINGS, findings(700, status="review")], {}, "incomplete", "left out"),
    ],
)
def test_only_a_full_check_within_limits_passes(results, block, outcome, note):
    check = checked(results, **block)
    assert check.outcome == outcome and note in check.notes[0]


def test_another_load_or_no_hv_is_refused():
    with pytest.raises(InputError, match="certified at HV 10"):
        checked(load="HV10")
    with pytest.raises(InputError, match="needs review"):
        checked([findings(600, status="review")])


def test_the_log_gives_each_block_its_own_history(tmp_path):
    log = tmp_path / "checks.jsonl"
    checks = [checked(name="A"), checked(name="B"), checked(READINGS[:4], name="A")]
    assert [len(log_check(log, check)) for check in (*checks, checks[-1])] == [1, 1, 2, 2]
    assert len(log.read_text().splitlines()) == 3
    log.write_text("other\n")
    with pytest.raises(InputError, match="line 1"):
        log_check(log, checked())
    assert log.read_text() == "other\n"


def test_the_same_readings_on_a_later_day_are_no_new_check(tmp_path):
    log, check = tmp_path / "checks.jsonl", checked()
    log_check(log, check)
    assert log_check(log, check.model_copy(update={"time": NOW.replace(day=2)})) == [check]
    assert len(log.read_text().splitlines()) == 1
