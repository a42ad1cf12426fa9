"""Teach the PNNs on regions that held-out networks found, labelled by their overlap with the masks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.defects.backbone import Backbone
from lineglass.defects.candidates import Rater
from lineglass.defects.features import DISTANCE, PEAK
from lineglass.defects.pnn import Pnn, learn_gains, make_pnn
from lineglass.defects.recipe import DEFAULT_ROUNDS
from lineglass.defects.recursion import HARMLESS, Classifier, Decider, Piece
from lineglass.defects.resemblance import Resemblance, learn_resemblance
from lineglass.defects.screening import Appearance, appearance_of
from lineglass.defects.search import MAX_CANDIDATES, Stranger, survey
from lineglass.defects.stored import Floats
from lineglass.defects.teach_course import Course
from lineglass.defects.teach_picture import Picture
from lineglass.defects.teach_saliency import Variations

NEAR_PX = 5
MIN_OVERLAP = 0.25
"""A region is on a defect if this share of it lies within `NEAR_PX` of the mask."""
EDGE_CELLS = 3
"""A harmless region this near to the background is an edge, and any other a shadow."""
VARIED_SHARE = 0.8
VARIED_CANDIDATES = 3
MIN_STRANGENESS = -1.5
"""In log odds. The limit on foreign marks lies above this, since a close neighbour on a belt can reach -2."""
SALIENCY_GAIN, OTHER_GAIN, NAMING_GAIN = 2.0, 0.1, 0.6
"""Where the search for kernel widths starts, and is drawn back to: in kernels to a standard deviation."""
UNCLEAR = -1


@dataclass(frozen=True)
class LabelledPiece(Piece):
    label: int
    """An index into the kinds of defect and then `HARMLESS`; `UNCLEAR` where it only grazes a defect."""
    fit: float
    """Its intersection over union with the defects that it touches."""


@dataclass(frozen=True)
class Recorded:
    """A candidate with the rounds that teaching needs of it worked out beforehand."""

    rounds: dict[int, list[LabelledPiece]]

    def pieces(self, round: int) -> Sequence[LabelledPiece]:
        return self.rounds[round]


class Lesson(NamedTuple):
    """What one image yields under the networks that never saw its part."""

    candidates: list[Recorded]
    strangers: list[Stranger]
    appearance: Appearance | None
    """None where no part shows on the belt."""
    varied: list[Recorded]
    """The candidates of the pictures made from it. Those of a good part teach only the close-ups, which need many."""


def find_regions(
    course: Course, variations: Variations, raters: Sequence[Rater], backbone: Backbone | None
) -> list[Lesson]:
    def record(
        picture: Picture, fold: int, count: int, rounds: Sequence[int]
    ) -> tuple[list[Recorded], Iterator[Stranger]]:
        candidates, strangers = survey(picture.scene, raters[fold], backbone, MIN_STRANGENESS)
        labeller = _Labeller(picture, len(course.kinds))
        return [
            Recorded({round: [labeller.label(piece) for piece in candidate.pieces(round)] for round in rounds})
            for candidate in islice(candidates, count)
        ], (Stranger(labeller.label(piece), strangeness) for piece, strangeness in islice(strangers, 1))

    def study(index: int) -> Lesson:
        picture, fold, random = course.picture(index), course.folds[index], np.random.default_rng([3, index])
        if not picture.shows_part:
            return Lesson([], [], None, [])
        varied: list[Picture] = []
        if backbone or not course.good[index]:
            varied += variations.varied(index, lambda: picture, VARIED_SHARE, random)
        if backbone and course.good[index]:
            varied += variations.defective(index, picture, random)
        rounds = [2] if course.good[index] else [1, 2]
        extra = [candidate for each in varied for candidate in record(each, fold, VARIED_CANDIDATES, rounds)[0]]
        candidates, strangers = record(picture, fold, MAX_CANDIDATES, range(1, DEFAULT_ROUNDS + 1))
        return Lesson(candidates, list(strangers), appearance_of(picture.scene, picture.blobs), extra)

    return course.each("Segmenting", study, range(len(course.images)))


class _Labeller:
    def __init__(self, picture: Picture, kinds: int) -> None:
        self._truth, self._kinds = picture.truth, kinds
        self._near = cv2.dilate(picture.truth, np.ones((2 * NEAR_PX + 1,) * 2, np.uint8))
        self._defects = cv2.connectedComponents(picture.truth)[1] if picture.truth.any() else picture.truth
        self._areas = np.bincount(self._defects[picture.truth > 0], minlength=1)

    def label(self, piece: Piece) -> LabelledPiece:
        corners = np.clip(piece.outline.round(), 0, np.array(self._truth.shape[::-1]) - 1).astype(np.int32)
        x, y, width, height = cv2.boundingRect(corners)
        box = slice(y, y + height), slice(x, x + width)
        drawn = cv2.fillPoly(np.zeros((height, width), np.uint8), [corners], 1, offset=(-x, -y)) > 0
        votes, under = np.bincount(self._near[box][drawn], minlength=2), self._defects[box][drawn]
        if votes[1:].sum() >= MIN_OVERLAP * votes.sum():
            label = int(votes[1:].argmax())
        elif votes[1:].any():
            label = UNCLEAR
        else:
            label = self._kinds + HARMLESS.index("edge" if np.sinh(piece.features[DISTANCE]) < EDGE_CELLS else "shadow")
        fit = np.count_nonzero(under) / (self._areas[np.unique(under)].sum() + np.count_nonzero(under == 0))
        return LabelledPiece(**vars(piece), label=label, fit=float(fit))


class _Table(NamedTuple):
    """The regions of one round, with the kernel widths learned from them."""

    features: Floats
    classes: NDArray[Any]
    folds: NDArray[Any]
    gains: Floats

    def network(self, count: int, without_fold: int | None) -> Pnn:
        kept = self.folds != without_fold
        return make_pnn(self.features[kept], self.classes[kept], count, self.gains)


def teach_classifiers(course: Course, lessons: Sequence[Lesson]) -> tuple[Classifier, list[Classifier]]:
    """The classifier taught on all parts, and one without each fold. None has its thresholds yet."""
    kinds = len(course.kinds)

    def tabulate(job: tuple[int, bool]) -> _Table:
        round, naming = job
        rows = [
            (piece, index)
            for index, lesson in enumerate(lessons)
            for candidate in lesson.candidates + ([] if course.good[index] else lesson.varied)
            for piece in candidate.pieces(round)
            if piece.label != UNCLEAR
        ]
        features = np.array([piece.features for piece, _ in rows])
        labels, sources = np.array([(piece.label, index) for piece, index in rows]).T
        classes = labels if naming else (labels < kinds).astype(int)
        start = np.full(features.shape[1], NAMING_GAIN if naming else OTHER_GAIN, np.float32)
        start[PEAK] = NAMING_GAIN if naming else SALIENCY_GAIN
        gains = learn_gains(features, classes, course.parts[sources], start)
        return _Table(features, classes, course.folds[sources], gains)

    first, later, names = course.each("Fitting kernel widths", tabulate, [(1, False), (2, False), (1, True)])

    def resemblance(without_fold: int | None) -> Resemblance | None:
        kept = compress(lessons, course.folds != without_fold)
        leading = (each.pieces(max(each.rounds))[0] for lesson in kept for each in lesson.candidates + lesson.varied)
        rows = [(closeup, each.label < kinds) for each in leading if each.label != UNCLEAR for closeup in each.closeups]
        return learn_resemblance(*map(np.array, zip(*rows, strict=True))) if rows else None

    def classifier(without_fold: int | None) -> Classifier:
        return Classifier(
            kinds=course.kinds,
            first=Decider(network=first.network(2, without_fold)),
            later=Decider(network=later.network(2, without_fold), resemblance=resemblance(without_fold)),
            namer=names.network(kinds + len(HARMLESS), without_fold),
        )

    whole, *by_fold = course.each("Choosing prototypes", classifier, [None, *range(course.fold_count)])
    return whole, by_fold
