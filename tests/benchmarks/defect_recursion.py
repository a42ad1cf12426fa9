"""The paper's Tables 1 to 4, per region, and the recursion's gain per part, from cross-validation by part."""

import numpy as np

from lineglass.defects.recipe import DEFAULT_ROUNDS
from lineglass.defects.recursion import FIRST_CONFIDENCE, odds_at, resolve
from lineglass.defects.search import DOUBT
from lineglass.defects.teach_regions import UNCLEAR
from tests.benchmarks.defect_sets import print_table, teaching_of

ROUNDS = 1, DEFAULT_ROUNDS
WELL_SEGMENTED = 0.5
"""Intersection over union with the mask. The paper judged by eye."""


class Regions:
    """Every held-out candidate: what it is, and what each round made of it."""

    def __init__(self, trial):
        rows, self.rounds = [], []
        for lesson, fold in zip(trial.lessons, trial.course.folds, strict=True):
            for candidate in lesson.candidates:
                first, last = (resolve(candidate, trial.by_fold[fold], rounds)[0] for rounds in ROUNDS)
                if first.piece.label != UNCLEAR:
                    defect, well = first.piece.label < len(trial.course.kinds), first.piece.fit >= WELL_SEGMENTED
                    unsure = abs(first.odds) < odds_at(FIRST_CONFIDENCE)
                    rows.append((defect, well, unsure, first.odds > -DOUBT, last.odds > -DOUBT))
                    self.rounds.append(last.round)
        self.defect, self.well, self.unsure, self.forced, self.final = np.array(rows).T

    def counts(self, chosen):
        """Right, wrong and unclassified in the first round; right and wrong in the later ones."""
        right, sure, again = self.final == self.defect, chosen & ~self.unsure, chosen & self.unsure
        return [int(each.sum()) for each in (sure & right, sure & ~right, again, again & right, again & ~right)]


def share(flags):
    return f"{np.mean(flags):.1%}" if len(flags) else "–"


def print_recursion(names):
    one, two, three, four, costs, parts = [], [], [], [], [], []
    for name in names:
        trial = teaching_of(name)[0].trial
        r = Regions(trial)
        well, poor = r.defect & r.well, r.defect & ~r.well
        one.append([name, r.defect.sum(), share(r.forced[r.defect]), (~r.defect).sum(), share(r.forced[~r.defect])])
        one[-1].append(share(r.forced == r.defect))
        two.append([name, well.sum(), share(r.forced[well]), poor.sum(), share(r.forced[poor])])
        for table, groups in (
            (three, {"defect": r.defect, "harmless": ~r.defect}),
            (four, {"well": well, "poorly": poor}),
        ):
            table += [[name, label, *r.counts(chosen), share(r.final[chosen])] for label, chosen in groups.items()]
        right, wrong, again, *_ = r.counts(np.ones_like(r.defect))
        a, ratio = right / len(r.defect), again / len(r.defect)
        cost = sum(ratio**power for power in range(DEFAULT_ROUNDS))
        accuracies = a, right / (right + wrong), ratio, a * cost, np.mean(r.final == r.defect)
        costs.append([name, *(f"{value:.1%}" for value in accuracies), f"{cost:.2f}", f"{np.mean(r.rounds):.2f}"])
        parts.append(
            [name, *(figure for pair in zip(*(_per_part(trial, n) for n in ROUNDS), strict=True) for figure in pair)]
        )
    rounds = "1: right|1: wrong|1: unclassified|Later: right|Later: wrong|Called a defect"
    print_table(
        "Table 1: one round, forced to decide",
        "Set|Defect regions|Detection|Harmless regions|False alarms|Accuracy",
        one,
    )
    print_table("Table 2: by quality of segmentation", "Set|Well segmented|Detection|Poorly segmented|Detection", two)
    print_table("Table 3: three rounds", f"Set|Regions|{rounds}", three)
    print_table("Table 4: three rounds, by quality of segmentation", f"Set|Segmented|{rounds}", four)
    formulas = "Accuracy, a(1 + r + r²)|Accuracy, measured|Cost, 1 + r + r²|Cost, measured"
    print_table("Against the paper's formulas", f"Set|a|A|r|{formulas}", costs)
    print_table("Per part", "Set|Errors, 1 round|Errors, 3 rounds|1 − AUROC, 1 round|1 − AUROC, 3 rounds", parts)


def _per_part(trial, rounds):
    findings, good = trial.findings(rounds), trial.course.good
    rejected, scores = np.array([f.verdict == "reject" for f in findings]), np.array([f.score for f in findings])
    errors = np.where(good, rejected, ~(rejected & trial.located(findings))).sum()
    return f"{errors} of {len(good)}", f"{np.mean(1 - np.sign(scores[~good, None] - scores[good])) / 2:.4f}"
