"""From held-out scores to a threshold, and to the rates to expect of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Z_95 = 1.96
MISS_COST = 3.0
"""A share of defective parts missed, against the same share of good parts rejected."""
SCORE_BLUR = 1.0


@dataclass(frozen=True)
class Rate:
    """`count` of `total` images, with a 95% interval."""

    count: int
    total: int
    low: float
    high: float

    @property
    def value(self) -> float:
        return self.count / self.total


@dataclass(frozen=True)
class TradeOff:
    """The rates if parts were rejected from this score up. The taught threshold is a score of about 0."""

    score: float
    false_rejects: float
    detection: float


def estimate_rate(outcomes: Sequence[bool], parts: Sequence[str]) -> Rate:
    """Wilson's interval, on a sample size cut by how alike the images of one part turn out."""
    count, total = int(sum(outcomes)), len(outcomes)
    share, owners = count / total, np.unique(parts, return_inverse=True)[1]
    variance = float((np.bincount(owners, np.array(outcomes) - share) ** 2).sum()) / total**2
    size = min(share * (1 - share) / variance, total) if variance > 1e-12 else int(owners.max()) + 1
    middle = (share + Z_95**2 / (2 * size)) / (1 + Z_95**2 / size)
    reach = Z_95 * math.sqrt(share * (1 - share) / size + Z_95**2 / (4 * size**2)) / (1 + Z_95**2 / size)
    return Rate(count, total, max(0.0, min(middle - reach, share)), min(1.0, max(middle + reach, share)))


def choose_threshold(good: NDArray[Any], defective: NDArray[Any], budget: float) -> float:
    """A score that a new good part exceeds no more often than `budget`, from held-out scores.

    Where good and defective parts lie apart, spending the whole budget would buy nothing. So of the thresholds that
    keep to it, this is the one of least cost, with every score blurred to stand for the parts not yet seen.
    """
    lowest = float(np.quantile(good, 1 - budget, method="weibull")) + 1e-3
    thresholds = np.linspace(lowest, max(lowest, float(np.median(defective))), 100)[:, None]
    rejected, missed = (np.tanh(gaps / SCORE_BLUR).mean(1) for gaps in (good - thresholds, thresholds - defective))
    return float(thresholds[np.argmin(rejected + MISS_COST * missed), 0])


def trade_off(good: NDArray[Any], defective: NDArray[Any]) -> list[TradeOff]:
    """The curve's corners, from no false rejects to all."""
    good, defective = np.sort(good), np.sort(defective)
    scores = np.append(np.unique(good)[::-1] + 1e-6, good[0])
    rejected, detected = (1 - np.searchsorted(side, scores) / len(side) for side in (good, defective))
    return [TradeOff(*map(float, point)) for point in zip(scores, rejected, detected, strict=True)]
