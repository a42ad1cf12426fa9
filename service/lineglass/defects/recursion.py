"""Classify each candidate, and segment it again while the classifier is unsure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lineglass.defects.candidates import Seed
from lineglass.defects.features import describe_region
from lineglass.defects.findings import DefectFindings, Region
from lineglass.defects.pnn import Pnn
from lineglass.defects.recipe import DefectRecipe
from lineglass.defects.scene import Scene
from lineglass.defects.segmentation import Segment, cut_clip, segment_again, segment_seed
from lineglass.defects.stored import Floats, Stored
from lineglass_drivers.reasons import Reason

HARMLESS = ("edge", "shadow")
LAST_CONFIDENCE = 0.05
"""The paper's threshold. A region under it after the last round is unsure, and its part is rejected."""
FIRST_CONFIDENCE = 0.9
"""The threshold while another round remains."""
MAX_SCORE = 100.0


def odds_at(confidence: float) -> float:
    """The log odds at which the winner leads the runner-up by `confidence`."""
    return 2 * math.atanh(confidence)


@dataclass(frozen=True)
class Piece:
    """A region as one round segmented it."""

    outline: NDArray[np.float64]
    area_px: float
    features: Floats


class Candidate(Protocol):
    def pieces(self, round: int) -> Sequence[Piece]:
        """What that round, counted from 1, makes of the candidate: one piece in the first, one or more later."""


@dataclass(frozen=True)
class SeededCandidate:
    scene: Scene
    saliency: Floats
    seed: Seed

    def pieces(self, round: int) -> Sequence[Piece]:
        clip = cut_clip(self.scene, self.saliency, self.seed, self.scene.view.reduction if round == 1 else 1)
        segments = [segment_seed(clip)] if round == 1 else segment_again(clip, round - 2)
        return [self._piece(segment) for segment in segments]

    def _piece(self, segment: Segment) -> Piece:
        area_px = np.count_nonzero(segment.inside) * segment.clip.step**2
        return Piece(segment.clip.to_frame(segment.contour), float(area_px), describe_region(segment, self.seed))


class Opinion(NamedTuple):
    piece: Piece
    round: int
    odds: float
    """Log odds of a defect, with the taught threshold at 0."""
    as_defect: str
    as_harmless: str


class Classifier(Stored):
    kinds: list[str]
    """The classes of defect. The networks' classes are these and then `HARMLESS`."""
    first: Pnn
    later: Pnn
    threshold: float
    """The networks' log odds at which defect and harmless tie. It sets the priors to meet the false-reject budget."""

    def classify(self, pieces: Sequence[Piece], round: int) -> Iterator[Opinion]:
        network = self.first if round == 1 else self.later
        densities = network.log_densities(np.array([piece.features for piece in pieces]))
        defects, harmless = np.split(densities, [len(self.kinds)], axis=1)
        odds = np.logaddexp.reduce(defects, 1) - np.logaddexp.reduce(harmless, 1) - self.threshold
        for piece, value, kind, other in zip(pieces, odds, defects.argmax(1), harmless.argmax(1), strict=True):
            yield Opinion(piece, round, float(np.clip(value, -MAX_SCORE, MAX_SCORE)), self.kinds[kind], HARMLESS[other])


def resolve(candidate: Candidate, classifier: Classifier, rounds: int) -> list[Opinion]:
    """The paper's recursion: segment, classify, and go round again unless the confidence is high enough."""
    for round in range(1, rounds + 1):
        opinions = list(classifier.classify(candidate.pieces(round), round))
        if abs(max(opinion.odds for opinion in opinions)) >= odds_at(FIRST_CONFIDENCE):
            break
    return opinions


def conclude(opinions: Sequence[Opinion], recipe: DefectRecipe) -> DefectFindings:
    """A part's findings from the last opinion on each of its regions."""
    smallest, doubt = recipe.smallest_areas_px(), odds_at(LAST_CONFIDENCE)
    scored: list[tuple[float, Region]] = []
    for opinion in opinions:
        piece: Any = opinion.piece
        too_small = piece.area_px < smallest.get(opinion.as_defect, 0)
        region = Region(
            label=opinion.as_defect if opinion.odds > -doubt else opinion.as_harmless,
            defect=opinion.odds > -doubt and not too_small,
            confidence=round(math.tanh(abs(opinion.odds) / 2), 4),
            round=opinion.round,
            outline=piece.outline.round(1).tolist(),
            area_px=round(piece.area_px, 1),
            area_mm2=recipe.mm_per_px and piece.area_px * recipe.mm_per_px**2,
        )
        scored.append((min(opinion.odds, -doubt) if too_small else opinion.odds, region))
    scored.sort(key=lambda pair: -pair[0])
    score, worst = scored[0]
    reason, detail = Reason.OK, ""
    if score >= doubt:
        reason, detail = Reason.DEFECT, f"{worst.label} of {worst.area_px:.0f} px"
    elif worst.defect:
        reason, detail = Reason.UNSURE, f"still unsure of a possible {worst.label} after round {worst.round}"
    return DefectFindings(reason=reason, detail=detail, score=round(score, 4), regions=[pair[1] for pair in scored])
