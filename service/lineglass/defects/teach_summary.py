"""What a teach-in found, as the terminal, the JSON line and the page all report it."""

from collections.abc import Sequence
from typing import Self

from lineglass.defects.labels import GOOD
from lineglass.defects.rates import estimate_rate
from lineglass.defects.teach import HeldOut, Teaching
from lineglass.judgement import Record


class ExpectedRate(Record):
    """`count` of `images`, each judged without its part having been taught. `low` to `high` is a 95% interval."""

    rate: float
    low: float
    high: float
    count: int
    images: int
    parts: int

    @classmethod
    def of(cls, held_out: Sequence[HeldOut], *, correct: bool) -> Self:
        parts = [item.image.part for item in held_out]
        rate = estimate_rate([item.correct == correct for item in held_out], parts)
        return cls(
            rate=rate.value, low=rate.low, high=rate.high, count=rate.count, images=rate.total, parts=len(set(parts))
        )


class TeachingSummary(Record):
    false_reject_budget: float
    close_ups: bool
    false_rejects: ExpectedRate
    detection: ExpectedRate
    detection_by_kind: dict[str, ExpectedRate]

    @classmethod
    def of(cls, teaching: Teaching) -> Self:
        good = [item for item in teaching.held_out if item.image.kind == GOOD]
        defective = [item for item in teaching.held_out if item.image.kind != GOOD]
        return cls(
            false_reject_budget=teaching.false_reject_budget,
            close_ups=teaching.model.backbone is not None,
            false_rejects=ExpectedRate.of(good, correct=False),
            detection=ExpectedRate.of(defective, correct=True),
            detection_by_kind={
                kind: ExpectedRate.of([item for item in defective if item.image.kind == kind], correct=True)
                for kind in sorted({item.image.kind for item in defective})
            },
        )

    def table(self) -> list[list[str]]:
        """A row of headings, then a row a rate."""
        rates = {f"False rejects (budget {100 * self.false_reject_budget:g}%)": self.false_rejects}
        rates["Detection"] = self.detection
        if len(self.detection_by_kind) > 1:
            rates |= {f"Detection of {kind!r}": rate for kind, rate in self.detection_by_kind.items()}
        return [["On new parts", "Expect", "95% interval", "Images", "Parts"]] + [
            [name, f"{r.rate:.1%}", f"{r.low:.1%} to {r.high:.1%}", f"{r.count} of {r.images}", str(r.parts)]
            for name, r in rates.items()
        ]
