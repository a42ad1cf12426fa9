from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from lineglass.defects.labels import LabelledImage, read_labelled_folder
from lineglass.defects.rates import choose_threshold, estimate_rate
from lineglass.defects.teach import teach
from lineglass.defects.teach_course import Course, deal_folds
from lineglass_drivers.errors import InputError
from tests.defects.products import PRODUCTS, cloth, write_folder
from tests.defects.taught import DEFECTIVE_SEEDS, GOOD_SEEDS, taught


@pytest.mark.parametrize("name", ["cloth", "tablet"])
def test_the_report_agrees_with_the_held_out_findings(name):
    teaching = taught(name)
    good = [item for item in teaching.held_out if item.image.kind == "good"]
    assert (teaching.false_rejects.total, teaching.detection.total) == (len(GOOD_SEEDS), len(DEFECTIVE_SEEDS))
    assert teaching.false_rejects.count == sum(item.findings.verdict == "reject" for item in good)
    assert teaching.false_rejects.value <= teaching.false_reject_budget
    assert teaching.detection.low < 0.8 <= teaching.detection.value
    for rates in zip(*((at.false_rejects, at.detection) for at in teaching.curve), strict=True):
        assert list(rates) == sorted(rates)


def test_the_fewest_parts_teach_the_same_model_on_any_number_of_threads(tmp_path):
    images, stages = read_labelled_folder(write_folder(tmp_path, cloth, range(3), range(100, 102))), {}
    alone = teach(images, jobs=1, progress=lambda stage, done, total: stages.update({stage: done == total}))
    assert teach(images, jobs=2).model.to_bytes() == alone.model.to_bytes()
    assert len(stages) > 3
    assert all(stages.values())


@pytest.mark.parametrize(("name", "on_belt"), [("tablet", True), ("board", False), ("brushed", False)])
def test_a_belt_is_learned_only_where_there_is_one(tmp_path, name, on_belt):
    images = read_labelled_folder(write_folder(tmp_path, PRODUCTS[name], range(8), range(100, 103)))
    assert (Course(images, 1, None).setup.belt is not None) == on_belt


@pytest.mark.parametrize(
    ("good", "defective", "cause"),
    [(5, 1, "'flaw' has too few parts: 1"), (2, 4, "'good' has too few parts: 2"), (5, 0, "no defective images")],
)
def test_a_class_with_too_few_parts_is_named(tmp_path, good, defective, cause):
    with pytest.raises(InputError, match=cause):
        teach(read_labelled_folder(write_folder(tmp_path, cloth, range(good), range(100, 100 + defective))))


def test_an_image_of_another_colour_mode_is_named(tmp_path):
    write_folder(tmp_path, cloth, range(4), range(100, 103))
    cv2.imwrite(str(tmp_path / "good" / "odd.png"), np.full((99, 99, 3), (9, 99, 199), np.uint8))
    with pytest.raises(InputError, match=r"odd\.png is colour, but other images are grey"):
        teach(read_labelled_folder(tmp_path))


@given(st.lists(st.tuples(st.sampled_from(["good", "pit", "crack"]), st.sampled_from("abcdefghij")), min_size=1))
def test_a_part_stays_in_one_fold_and_every_fold_has_others_to_learn_from(labels):
    folds = deal_folds([LabelledImage(Path(), kind, part) for kind, part in labels])
    assert len({(part, fold) for (_, part), fold in zip(labels, folds, strict=True)}) == len(
        dict(map(reversed, labels))
    )
    for good in True, False:
        side = [(part, fold) for (kind, part), fold in zip(labels, folds, strict=True) if (kind == "good") == good]
        assert len({fold for _, fold in side}) >= min(2, len(set(side)))


@pytest.mark.parametrize("budget", [0.02, 0.1])
def test_the_threshold_keeps_to_the_budget_on_new_parts(budget):
    rng = np.random.default_rng(0)
    thresholds = [choose_threshold(rng.normal(0, 1, 100), rng.normal(1, 1, 30), budget) for _ in range(200)]
    assert 0.7 * budget < np.mean(rng.normal(0, 1, (2000, 1)) > thresholds) < 1.15 * budget


def test_the_budget_is_not_spent_where_it_buys_nothing():
    assert 3 < choose_threshold(np.linspace(-2, 2, 50), np.linspace(10, 14, 50), 0.2) < 9


def test_an_interval_is_wilsons_and_widens_for_copies_of_a_part():
    outcomes = [True] * 32 + [False] * 8
    rate, wilson = estimate_rate(outcomes, list(map(str, range(40)))), binomtest(32, 40).proportion_ci(method="wilson")
    assert (rate.low, rate.high) == pytest.approx(wilson, abs=1e-3)
    assert estimate_rate(outcomes, [str(index // 4) for index in range(40)]).low < rate.low - 0.1
