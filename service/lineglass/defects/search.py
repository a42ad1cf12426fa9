"""Search one part: resolve its candidates, add what is foreign to the surface, and sum up."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from lineglass.defects.backbone import Backbone
from lineglass.defects.candidates import DEFECT, FLOOR, STRANGE, Rater, find_seeds
from lineglass.defects.findings import DefectFindings, Region
from lineglass.defects.recipe import DefectRecipe
from lineglass.defects.recursion import (
    LAST_CONFIDENCE,
    Candidate,
    Classifier,
    Opinion,
    Piece,
    SeededCandidate,
    odds_at,
    resolve,
)
from lineglass.defects.scene import Scene
from lineglass_drivers.reasons import Reason

UNKNOWN = "unknown"
MAX_CANDIDATES = 5
"""Per part, most salient first. It bounds the time on a frame full of speckle."""
MAX_EXCUSED = 20
"""Defects under their minimum size do not use up `MAX_CANDIDATES`. With this many, the part is rejected."""
DOUBT = odds_at(LAST_CONFIDENCE)


class Stranger(NamedTuple):
    """A mark that is foreign to the taught surface, by `strangeness` in log odds."""

    piece: Piece
    strangeness: float


def survey(
    scene: Scene, rater: Rater, backbone: Backbone | None, min_strangeness: float
) -> tuple[Iterator[Candidate], Iterator[Stranger]]:
    """The part's candidates and its strangers, best first. Each is worked out only when it is asked for."""
    maps = np.where(scene.searched, rater.rate(scene.channels), np.float32(FLOOR - 1))
    candidates = (SeededCandidate(scene, maps[DEFECT], seed, backbone) for seed in find_seeds(maps[DEFECT]))
    strange = find_seeds(maps[STRANGE], min_strangeness) if maps[STRANGE].max() > min_strangeness else ()
    strangers = (
        Stranger(SeededCandidate(scene, maps[STRANGE], seed).pieces(1)[0], seed.peak)
        for seed in takewhile(lambda seed: seed.peak > min_strangeness, strange)
    )
    return candidates, strangers


def search(
    candidates: Iterable[Candidate], strangers: Iterable[Stranger], classifier: Classifier, recipe: DefectRecipe
) -> DefectFindings:
    smallest = recipe.smallest_areas_px()
    counted: list[Opinion] = []
    excused: list[Opinion] = []
    examined = 0
    for candidate in candidates:
        opinions = resolve(candidate, classifier, recipe.rounds)
        best = opinions[0]
        if best.odds > -DOUBT and best.piece.extent_px < smallest.get(best.as_defect, 0):
            excused.append(best)
        else:
            counted += opinions
            examined += 1
        if examined == MAX_CANDIDATES or len(excused) == MAX_EXCUSED:
            break
    if len(excused) == MAX_EXCUSED:
        counted, excused = counted + excused, []

    known = [opinion.piece for opinion in counted + excused if opinion.odds > -DOUBT]
    unexplained = (each for each in islice(strangers, MAX_CANDIDATES + len(excused)) if not _meets(each.piece, known))
    counted += [Opinion(piece, 1, 0.0, UNKNOWN, UNKNOWN, familiar=False) for piece, _ in islice(unexplained, 1)]
    return _conclude(counted, excused, recipe.mm_per_px)


def _meets(piece: Piece, others: Sequence[Piece]) -> bool:
    """Whether a piece is another view of one of `others`: their boxes overlap, and it is not far larger."""
    low, high = piece.outline.min(0), piece.outline.max(0)
    return any(
        (other.outline.min(0) <= high).all()
        and (other.outline.max(0) >= low).all()
        and piece.area_px < 4 * other.extent_px
        for other in others
    )


def _conclude(counted: list[Opinion], excused: list[Opinion], mm_per_px: float | None) -> DefectFindings:
    opinions = sorted(map(_own_up, counted), key=lambda opinion: -opinion.odds)
    against = [_region(opinion, opinion.odds > -DOUBT, mm_per_px) for opinion in opinions if opinion.odds > -DOUBT]
    others = [_region(opinion, False, mm_per_px) for opinion in excused + opinions[len(against) :]]
    score = max([opinion.odds for opinion in opinions] + [-DOUBT for _ in excused])
    if not against:
        reason, detail = Reason.OK, ""
    elif score >= DOUBT:
        size = f"{against[0].area_mm2:.3g} mm²" if mm_per_px else f"{against[0].area_px:.0f} px"
        reason, detail = Reason.DEFECT, f"{against[0].label} of {size}"
    elif against[0].label == UNKNOWN:
        reason, detail = Reason.UNSURE, "a region is unlike anything taught"
    else:
        reason, detail = Reason.UNSURE, f"still unsure of a possible {against[0].label} after round {against[0].round}"
    return DefectFindings(reason=reason, detail=detail, score=round(score, 4), regions=against + others)


def _own_up(opinion: Opinion) -> Opinion:
    """A region that seems harmless only because it is far from every taught one is unknown."""
    if opinion.familiar or opinion.odds > -DOUBT:
        return opinion
    return opinion._replace(odds=0.0, as_defect=UNKNOWN)


def _region(opinion: Opinion, defect: bool, mm_per_px: float | None) -> Region:
    return Region(
        label=opinion.as_defect if opinion.odds > -DOUBT else opinion.as_harmless,
        defect=defect,
        confidence=round(math.tanh(abs(opinion.odds) / 2), 4),
        round=opinion.round,
        outline=opinion.piece.outline.round(1).tolist(),
        area_px=round(opinion.piece.area_px, 1),
        area_mm2=mm_per_px and opinion.piece.area_px * mm_per_px**2,
    )
