import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass.defects.pnn import make_pnn
from lineglass.defects.recipe import DefectRecipe
from lineglass.defects.recursion import Classifier, Decider, Piece, resolve
from lineglass.defects.search import MAX_EXCUSED, Stranger, search
from lineglass_drivers.reasons import Reason

# Harmless at -5 and defect at 5, under kernels so wide that a region's log odds equal its first feature.
POINTS, GAINS = np.float32([[-5, 0], [5, 0]]), np.float32([0.1**0.5, 1])
DECIDER = Decider(network=make_pnn(POINTS, np.array([0, 1]), 2, GAINS), min_density=-30)
CLASSIFIER = Classifier(kinds=["pit"], first=DECIDER, later=DECIDER, namer=make_pnn(POINTS, np.array([2, 0]), 3, GAINS))


def piece(odds, area=100, oddness=0, x=0):
    return Piece(np.array([[x, 0.0], [x + 9, 0], [x + 9, 9]]), area, area, np.float32([odds, oddness]))


class Scripted:
    """A candidate whose pieces in each round are given."""

    def __init__(self, *rounds):
        self.rounds, self.asked = rounds, []

    def pieces(self, round):
        self.asked.append(round)
        return self.rounds[round - 1]


def judge(*candidates, strangers=(), **recipe):
    return search(candidates, strangers, CLASSIFIER, DefectRecipe(**recipe))


@pytest.mark.parametrize("odds", [-6, 6])
def test_a_confident_region_is_segmented_once(odds):
    candidate = Scripted([piece(odds)])
    assert resolve(candidate, CLASSIFIER, 3)[0].odds == pytest.approx(odds, abs=1e-3)
    assert candidate.asked == [1]


def test_an_unsure_region_is_decided_by_its_pieces():
    findings = judge(Scripted([piece(-0.5)], [piece(-5), piece(4)]))
    assert findings.reason == Reason.DEFECT
    assert [(r.label, r.defect, r.round) for r in findings.regions] == [("pit", True, 2), ("shadow", False, 2)]
    assert findings.regions[0].confidence == pytest.approx(1 / (1 + np.exp(-4)) - 1 / (1 + np.exp(4)), abs=1e-3)


def test_a_region_still_unsure_after_the_last_round_rejects():
    candidate = Scripted(*[[piece(-0.05)]] * 5)
    assert judge(candidate, rounds=3).reason == Reason.UNSURE
    assert candidate.asked == [1, 2, 3]


def test_a_region_far_from_everything_taught_rejects_however_harmless_its_odds():
    findings = judge(Scripted([piece(-4, oddness=20)]))
    assert (findings.reason, findings.regions[0].label, findings.regions[0].defect) == (Reason.UNSURE, "unknown", True)


def test_a_foreign_mark_rejects_unless_it_is_an_excused_defect():
    small, recipe = Scripted([piece(6, area=10)]), {"min_area_px": {"pit": 50}}
    assert judge(small, strangers=[Stranger(piece(0, area=12), 9)], **recipe).verdict == "accept"
    assert judge(small, strangers=[Stranger(piece(0, area=12, x=50), 9)], **recipe).reason == Reason.UNSURE


@given(st.integers(0, 3 * MAX_EXCUSED))
def test_small_defects_never_hide_a_large_one(count):
    candidates = [Scripted([piece(8, area=10)])] * count + [Scripted([piece(5)])]
    assert judge(*candidates, min_area_px={"pit": 50}).verdict == "reject"


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(-9, 9)), min_size=1, max_size=5), st.integers(1, 2))
def test_the_verdict_follows_the_regions_and_defects_come_first(odds, rounds):
    findings = judge(*(Scripted([piece(first)], [piece(second)]) for first, second in odds), rounds=rounds)
    flags = [region.defect for region in findings.regions]
    assert flags == sorted(flags, reverse=True)
    assert (findings.verdict == "reject") == any(flags)
    assert all(region.defect or region.confidence >= 0.05 for region in findings.regions)
