"""Teach the networks that rate cells: for each fold, on the parts of all the other folds."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.random import Generator

from lineglass.defects.candidates import DEFECT, STRANGE, Rater
from lineglass.defects.network import Network, train_network
from lineglass.defects.stored import Floats
from lineglass.defects.teach_course import Course
from lineglass.defects.teach_marks import paint_marks
from lineglass.defects.teach_picture import Picture
from lineglass.defects.teach_variations import Graft, cut_grafts, graft_onto, vary

GATE, MEMBER = (16, 16), (48, 16)
"""The sizes of the hidden layers."""
MEMBERS_A_FOLD = 3
SCOUT_STEPS = 900
STEPS = (900, 1900)
"""The fewest and the most; between them, `STEPS_AN_IMAGE`."""
STEPS_AN_IMAGE = 6
VARIATIONS = (100, 600)
"""The fewest and the most pictures of each sort that are made up; between them, as many as there are images."""
MARKED_SHARE = 0.5
MARK_WEIGHT = 0.4
RANDOM_CELLS = 160_000
HARD_CELLS = 60_000
"""Sound cells drawn from all images together. The hard ones are found for each fold apart."""
CELLS_A_DEFECT = 60
GRAFTS_A_FOLD = 60
ANY_FOLD = -1


@dataclass(frozen=True)
class Cells:
    """Cells of one picture, to learn from."""

    channels: Floats
    targets: Floats
    weights: Floats
    fold: int
    only_for: int = ANY_FOLD
    """A hard cell serves only the fold whose scout picked it: that scout has seen the other folds' defects."""


class Variations:
    """Deals each image its share of the pictures that are made up."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self._grafts: list[list[Graft]] = [[] for _ in range(course.fold_count)]
        defective = np.random.default_rng(0).permutation(np.flatnonzero(~course.good))
        donors = defective[: GRAFTS_A_FOLD * course.fold_count].tolist()
        cut = course.each("Cutting out defects", lambda index: cut_grafts(course.picture(index)), donors)
        for index, grafts in zip(donors, cut, strict=True):
            self._grafts[course.folds[index]] += grafts
        self.count = int(np.clip(len(course.images), *VARIATIONS))
        self.surplus = max(1, len(course.images) // self.count)
        """This many real images count for one, so that thousands of them do not drown the made-up ones."""

    def defective(self, index: int, picture: Picture, random: Generator) -> Iterator[Picture]:
        """A defective image varied, or a good one with defects from its own fold grafted on."""
        grafts = self._grafts[self._course.folds[index]]
        if not self._course.good[index]:
            return self.varied(index, lambda: picture, 1, random)
        return self.varied(index, lambda: graft_onto(picture, grafts, random), 1 if grafts else 0, random)

    def varied(self, index: int, make: Callable[[], Picture], share: float, random: Generator) -> Iterator[Picture]:
        """This image's part of `share` times `count` pictures."""
        peers = np.count_nonzero(self._course.good == self._course.good[index])
        for _ in range(int(share * self.count / peers + random.random())):
            if (varied := vary(make(), random)).shows_part:
                yield varied


def teach_saliency(course: Course, variations: Variations) -> list[Rater]:
    """Each fold's networks. Scouts learn from random cells, and then pick the hard ones for the real networks."""
    images, folds = range(len(course.images)), range(course.fold_count)

    def sample(index: int) -> list[Cells]:
        picture, random = course.picture(index), np.random.default_rng([1, index])
        weight, fold = course.weights[index], int(course.folds[index])
        few = math.ceil(RANDOM_CELLS / 4 / variations.count)
        cells = [_sample(picture, DEFECT, math.ceil(RANDOM_CELLS / 2 / len(images)), weight, fold, random)]
        cells[0].weights[cells[0].targets[:, DEFECT] == 1] /= variations.surplus
        for varied in variations.defective(index, picture, random):
            cells.append(_sample(varied, DEFECT, few, weight, fold, random))
        for varied in variations.varied(index, lambda: picture, MARKED_SHARE, random) if course.good[index] else ():
            if (marked := paint_marks(varied, random)).shows_part:
                cells.append(_sample(marked, STRANGE, few, weight * MARK_WEIGHT, fold, random))
        return cells

    def mine(index: int) -> list[Cells]:
        read, random = cache(partial(course.picture, index)), np.random.default_rng([2, index])
        pictures = [] if index % variations.surplus else [read()]
        pictures += variations.varied(index, read, 1, random) if course.good[index] else ()
        count = math.ceil(HARD_CELLS / (len(images) / variations.surplus + variations.count))
        own = int(course.folds[index])
        return [
            Cells(hard, np.zeros((len(hard), 2), np.float32), np.full(len(hard), course.weights[index]), own, fold)
            for each in pictures
            for fold, hard in _hardest(each, {fold: scouts[fold][0] for fold in folds if fold != own}, count)
        ]

    cells = [item for items in course.each("Reading images", sample, images) for item in items]
    scouts = _train(course, "Scouting", cells, SCOUT_STEPS, [MEMBER])
    cells += [item for items in course.each("Finding hard places", mine, images) for item in items]
    steps = int(np.clip(STEPS_AN_IMAGE * len(images), *STEPS))
    trained = _train(course, "Weighing channels", cells, steps, [GATE, *[MEMBER] * MEMBERS_A_FOLD])
    return [Rater(gate=gate, panel=panel) for gate, *panel in trained]


def _sample(picture: Picture, output: int, sound_count: int, weight: float, fold: int, random: Generator) -> Cells:
    """Random cells. A large defect weighs more than a small one, but far less than in proportion."""
    marked, sound = picture.cover
    on, off = random.permutation(marked)[:CELLS_A_DEFECT], random.permutation(sound)[:sound_count]
    targets, weights = np.zeros((len(on) + len(off), 2), np.float32), np.full(len(on) + len(off), weight, np.float32)
    targets[: len(on)] = np.nan
    targets[: len(on), output] = 1
    weights[: len(on)] *= math.sqrt(min(len(marked), CELLS_A_DEFECT / 2)) / max(len(on), 1)
    return Cells(_columns(picture)[:, np.concatenate([on, off])].T, targets, weights, fold)


def _hardest(picture: Picture, scouts: dict[int, Network], count: int) -> Iterator[tuple[int, Floats]]:
    columns, sound = _columns(picture), picture.cover[1]
    for fold, scout in scouts.items():
        yield fold, columns[:, sound[np.argsort(-scout.log_odds(columns).max(0)[sound])[:count]]].T


def _columns(picture: Picture) -> Floats:
    return picture.scene.channels.reshape(len(picture.scene.channels), -1)


def _train(
    course: Course, stage: str, cells: Sequence[Cells], steps: int, sizes: Sequence[tuple[int, int]]
) -> list[list[Network]]:
    """For each fold, a network of each size."""
    count = len(sizes)
    cells = sorted(cells, key=lambda each: (each.only_for, each.fold))
    channels = np.empty((sum(len(each.weights) for each in cells), cells[0].channels.shape[1]), np.float32)
    np.concatenate([each.channels for each in cells], out=channels)
    targets = np.concatenate([each.targets for each in cells])
    groups = np.repeat(np.arange(len(cells)), [len(each.weights) for each in cells])

    def train(job: tuple[int, ...]) -> Network:
        fold, member = job
        allowed = [each.weights * (each.fold != fold and each.only_for in (ANY_FOLD, fold)) for each in cells]
        return train_network(
            channels,
            targets,
            np.concatenate(allowed),
            groups,
            hidden=sizes[member],
            steps=steps,
            seed=fold * count + member,
        )

    networks = course.each(stage, train, np.ndindex(course.fold_count, count))
    return [networks[start : start + count] for start in range(0, len(networks), count)]
