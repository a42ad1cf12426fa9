"""Judge every taught image as if it were new, and set the thresholds by what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lineglass.defects.findings import DefectFindings
from lineglass.defects.rates import choose_threshold
from lineglass.defects.recipe import DEFAULT_ROUNDS, DefectRecipe
from lineglass.defects.recursion import MAX_SCORE, Classifier
from lineglass.defects.screening import NO_PART, learn_screen, overrule, refusal
from lineglass.defects.search import DOUBT, search
from lineglass.defects.teach_course import Course
from lineglass.defects.teach_regions import MIN_STRANGENESS, UNCLEAR, Lesson

RARE = 0.01
"""The share of good parts that the rule on foreign marks may reject, as far as the budget allows."""
STRANGENESS_MARGIN = 0.5
DENSITY_MARGIN = 8.0
"""Both in natural logarithms, beyond what held-out good parts reach."""
MIN_BUDGET_LEFT = 0.25
"""Whatever the rules spend, the threshold keeps this share of the budget, so it never rises past real defects."""
REPORTED = 3
"""A defect counts as found if one of this many first regions lies on it."""


@dataclass(frozen=True)
class Trial:
    """Cross-validation: each fold's classifier, with thresholds that all share."""

    course: Course
    lessons: Sequence[Lesson]
    whole: Classifier
    by_fold: Sequence[Classifier]
    max_strangeness: float = np.inf

    def findings(self, rounds: int = DEFAULT_ROUNDS) -> list[DefectFindings]:
        course, recipe = self.course, DefectRecipe(rounds=rounds)
        screens = [learn_screen(self.good_appearances(fold)) for fold in range(course.fold_count)]
        found = []
        for lesson, fold in zip(self.lessons, course.folds, strict=True):
            if lesson.appearance is None:
                found.append(refusal(NO_PART))
                continue
            strangers = [each for each in lesson.strangers if each.strangeness > self.max_strangeness]
            findings = search(lesson.candidates, strangers, self.by_fold[fold], recipe)
            found.append(overrule(findings, screens[fold].fault(lesson.appearance)))
        return found

    def good_appearances(self, without_fold: int | None = None) -> list[Any]:
        kept = np.flatnonzero(self.course.good & (self.course.folds != without_fold)).tolist()
        return [self.lessons[index].appearance for index in kept if self.lessons[index].appearance]

    def located(self, findings: Sequence[DefectFindings]) -> NDArray[np.bool_]:
        """For each image, whether one of its first regions lies on a labelled defect."""
        located = []
        for lesson, found in zip(self.lessons, findings, strict=True):
            pieces: list[Any] = [
                piece for each in lesson.candidates for pieces in each.rounds.values() for piece in pieces
            ]
            pieces += [stranger.piece for stranger in lesson.strangers]
            right = [piece.outline.round(1) for piece in pieces if UNCLEAR < piece.label < len(self.course.kinds)]
            reported = [region for region in found.regions if region.defect][:REPORTED] or found.regions[:1]
            located.append(any(np.array_equal(region.outline, outline) for region in reported for outline in right))
        return np.array(located)

    def calibrated(self, budget: float) -> Self:
        """Set the limits of the rules, and then each round's threshold so that all together keep to the budget."""
        strangeness = [max([MIN_STRANGENESS, *(each.strangeness for each in one.strangers)]) for one in self.lessons]
        usual = np.quantile(np.array(strangeness)[self.course.good], 1 - min(RARE, budget / 4), method="higher")
        trial = replace(self, max_strangeness=float(usual) + STRANGENESS_MARGIN)
        good = self.course.good
        for round in 1, DEFAULT_ROUNDS:
            odds, densities = self._weigh(round)
            trial = trial._with(round, min_density=float(densities[good].min()) - DENSITY_MARGIN)
            # Good parts that are rejected with this round's threshold out of reach have spent some of the budget.
            lenient = trial._with(round, threshold=np.inf).findings(round)
            spent = good & np.array([each.verdict == "reject" for each in lenient])
            left = max(budget - spent.sum() / good.sum(), MIN_BUDGET_LEFT * budget)
            open_good = good if spent.sum() == good.sum() else good & ~spent
            trial = trial._with(round, threshold=choose_threshold(odds[open_good], odds[~good], left) + DOUBT)
        return trial

    def _weigh(self, round: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each image, the highest odds and the lowest density if all its candidates went through `round`."""
        odds, densities = np.full(len(self.lessons), -MAX_SCORE), np.zeros(len(self.lessons))
        for index, (lesson, fold) in enumerate(zip(self.lessons, self.course.folds, strict=True)):
            if pieces := [piece for candidate in lesson.candidates for piece in candidate.pieces(round)]:
                own_odds, own_densities = self.by_fold[fold].decider(round).weigh(pieces)
                odds[index], densities[index] = own_odds.max(), own_densities.min()
        return odds, densities

    def _with(self, round: int, **values: float) -> Self:
        """The same trial with these values in every classifier's decider for `round`."""

        def change(classifier: Classifier) -> Classifier:
            decider = classifier.decider(round).model_copy(update=values)
            return classifier.model_copy(update={"first" if round == 1 else "later": decider})

        return replace(self, whole=change(self.whole), by_fold=[change(each) for each in self.by_fold])
