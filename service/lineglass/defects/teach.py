"""Teach a model from labelled images, and say how well it will do by cross-validation over parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lineglass.defects.backbone import Backbone
from lineglass.defects.candidates import Rater
from lineglass.defects.findings import DefectFindings
from lineglass.defects.labels import LabelledImage
from lineglass.defects.model import Model
from lineglass.defects.rates import Rate, TradeOff, estimate_rate, trade_off
from lineglass.defects.recursion import MAX_SCORE
from lineglass.defects.screening import learn_screen
from lineglass.defects.teach_course import Course
from lineglass.defects.teach_course import Progress as Progress
from lineglass.defects.teach_regions import find_regions, teach_classifiers
from lineglass.defects.teach_saliency import Variations, teach_saliency
from lineglass.defects.teach_trial import Trial
from lineglass.threads import one_blas_thread
from lineglass_drivers.errors import InputError

DEFAULT_FALSE_REJECT_BUDGET = 0.05


@dataclass(frozen=True)
class HeldOut:
    """An image as judged by a model that never saw its part."""

    image: LabelledImage
    findings: DefectFindings
    correct: bool
    """A good part accepted, or a defective one rejected with the defect outlined in the right place."""


@dataclass(frozen=True)
class Teaching:
    model: Model
    false_reject_budget: float
    detection: Rate
    false_rejects: Rate
    curve: list[TradeOff]
    held_out: list[HeldOut]
    trial: Trial
    """The cross-validation itself, region by region and round by round."""


@one_blas_thread()
def teach(
    images: Sequence[LabelledImage],
    *,
    false_reject_budget: float = DEFAULT_FALSE_REJECT_BUDGET,
    backbone: Backbone | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Teaching:
    """Learn from `images`, so that about `false_reject_budget` of good parts, or fewer, are rejected.

    With a `backbone` from `load_backbone`, later rounds judge a close-up too, and find more of the faint defects.
    """
    if not 0 < false_reject_budget < 1:
        raise InputError(f"the false-reject budget is a share between 0 and 1, not {false_reject_budget}")
    course = Course(images, jobs, progress)
    variations = Variations(course)
    raters = teach_saliency(course, variations)
    lessons = find_regions(course, variations, raters, backbone)
    trial = Trial(course, lessons, *teach_classifiers(course, lessons)).calibrated(false_reject_budget)
    model = Model(
        setup=course.setup,
        screen=learn_screen(trial.good_appearances()),
        rater=Rater(gate=raters[0].gate, panel=[network for rater in raters for network in rater.panel]),
        backbone=backbone,
        classifier=trial.whole,
        max_strangeness=trial.max_strangeness,
    )

    findings, good = trial.findings(), course.good
    located, rejected = trial.located(findings), np.array([each.verdict == "reject" for each in findings])
    correct, scores = np.where(good, ~rejected, rejected & located), np.array([each.score for each in findings])
    return Teaching(
        model,
        false_reject_budget,
        detection=estimate_rate(correct[~good].tolist(), course.parts[~good].tolist()),
        false_rejects=estimate_rate(rejected[good].tolist(), course.parts[good].tolist()),
        curve=trade_off(scores[good], np.where(located, scores, -2 * MAX_SCORE)[~good]),
        held_out=[HeldOut(*each) for each in zip(images, findings, correct.tolist(), strict=True)],
        trial=trial,
    )
