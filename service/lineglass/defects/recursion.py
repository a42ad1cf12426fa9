"""The paper's recursion: segment, classify, and segment again while the classifier is unsure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lineglass.defects.backbone import Backbone
from lineglass.defects.candidates import Seed
from lineglass.defects.closeup import describe_closeup
from lineglass.defects.features import PEAK, describe_region
from lineglass.defects.pnn import Pnn
from lineglass.defects.resemblance import Resemblance
from lineglass.defects.scene import Scene
from lineglass.defects.segmentation import cut_clip, segment_again, segment_seed
from lineglass.defects.stored import Floats, Stored

HARMLESS = ("edge", "shadow")
FIRST_CONFIDENCE = 0.75
"""Under this a region is segmented again, while a round remains."""
LAST_CONFIDENCE = 0.05
"""The paper's threshold. A region under it after the last round is unsure, and its part is rejected."""
SALIENCY_SHARE = 0.3
"""Of a region's log odds. Far from its prototypes a PNN's odds are erratic, while the saliency stays in order."""
POOLING = 0.6
"""A region's features and its close-up partly say the same, so the sum of their log odds overstates the case."""
FAINT_PEAK = -5.0
"""Under this saliency a region is plain surface, and only there to give its part a score."""
MAX_SCORE = 100.0


def odds_at(confidence: float) -> float:
    """The log odds at which the winner leads the runner-up by `confidence`."""
    return 2 * math.atanh(confidence)


@dataclass(frozen=True)
class Piece:
    """A region as one round segmented it."""

    outline: NDArray[np.float64]
    area_px: float
    extent_px: float
    """The area of all that the snake found of the candidate, which is more than `area_px` where it fell apart."""
    features: Floats
    closeups: tuple[Floats, ...] = field(default=(), kw_only=True)
    """Of its candidate, one from each round after the first."""


class Candidate(Protocol):
    def pieces(self, round: int) -> Sequence[Piece]:
        """What that round, counted from 1, makes of the candidate: one piece in the first, one or more later."""


class SeededCandidate:
    """A candidate in a frame. Given a backbone, each later round adds a close-up to those of the rounds before."""

    def __init__(self, scene: Scene, saliency: Floats, seed: Seed, backbone: Backbone | None = None) -> None:
        self._scene, self._saliency, self._seed, self._backbone = scene, saliency, seed, backbone
        self._closeups: dict[int, Floats] = {}

    def pieces(self, round: int) -> Sequence[Piece]:
        scene, seed = self._scene, self._seed
        if round == 1:
            segments = [segment_seed(cut_clip(scene, self._saliency, seed, scene.view.reduction))]
        else:
            segments = segment_again(cut_clip(scene, self._saliency, seed, 1), round - 2)
        outlines = [each.clip.to_frame(each.contour) for each in segments]
        if round > 1 and self._backbone:
            self._closeups[round] = describe_closeup(scene.view, outlines[0], self._backbone, round - 2)
        closeups = tuple(closeup for taken, closeup in self._closeups.items() if taken <= round)
        return [
            Piece(outline, each.area_px, each.extent_px, describe_region(each, seed, scene), closeups=closeups)
            for outline, each in zip(outlines, segments, strict=True)
        ]


class Opinion(NamedTuple):
    piece: Piece
    round: int
    odds: float
    """Log odds of a defect, with the taught threshold at 0."""
    as_defect: str
    as_harmless: str
    """Its class on either side of the threshold."""
    familiar: bool = True


class Decider(Stored):
    """Tells defect from harmless in one round."""

    network: Pnn
    """Its classes are harmless and defect."""
    resemblance: Resemblance | None = None
    threshold: float = 0.0
    """The network's log odds at which the two tie. It sets their priors to meet the false-reject budget."""
    min_density: float = -MAX_SCORE
    """Under this log density a region is unlike anything taught, however lopsided its odds."""

    def weigh(self, pieces: Sequence[Piece]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each region's log odds and log density."""
        features = np.array([piece.features for piece in pieces])
        harmless, defect = self.network.log_densities(features).T
        odds = (1 - SALIENCY_SHARE) * (defect - harmless) + SALIENCY_SHARE * features[:, PEAK]
        if self.resemblance:
            odds += [self.resemblance.log_odds(np.array(piece.closeups)).mean() for piece in pieces]
            odds *= POOLING
        return np.clip(odds - self.threshold, -MAX_SCORE, MAX_SCORE), np.logaddexp(harmless, defect)


class Classifier(Stored):
    kinds: list[str] = Field(min_length=1)
    """The classes of defect."""
    first: Decider
    later: Decider
    """Taught on re-segmented regions."""
    namer: Pnn
    """Its classes are `kinds` and then `HARMLESS`, and it has kernel widths of its own."""

    def decider(self, round: int) -> Decider:
        return self.first if round == 1 else self.later

    def classify(self, pieces: Sequence[Piece], round: int) -> list[Opinion]:
        features, decider = np.array([piece.features for piece in pieces]), self.decider(round)
        named, count = self.namer.log_densities(features), len(self.kinds)
        opinions = []
        for piece, names, odds, density in zip(pieces, named, *decider.weigh(pieces), strict=True):
            classes = self.kinds[names[:count].argmax()], HARMLESS[names[count:].argmax()]
            familiar = bool(density >= decider.min_density or piece.features[PEAK] < FAINT_PEAK)
            opinions.append(Opinion(piece, round, float(odds), *classes, familiar))
        return opinions


def resolve(candidate: Candidate, classifier: Classifier, rounds: int) -> list[Opinion]:
    """The last round's opinions on the pieces of one candidate, most defective first."""
    for round in range(1, rounds + 1):
        opinions = sorted(classifier.classify(candidate.pieces(round), round), key=lambda opinion: -opinion.odds)
        if abs(opinions[0].odds) >= odds_at(FIRST_CONFIDENCE):
            break
    return opinions
