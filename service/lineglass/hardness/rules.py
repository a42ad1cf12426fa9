"""The standard's rules on an indentation's size, shape and place. They say nothing of how well it was measured."""

import math
from collections.abc import Sequence
from typing import Literal

from lineglass.hardness.calibration import Scale
from lineglass.hardness.conditions import Conditions
from lineglass.judgement import Point, Record

DIAGONAL_RANGE_UM = (20, 1400)
FIELD_FILL = (0.25, 0.75)
MAX_DIAGONAL_DIFFERENCE = 0.05
SPACING_DIAGONALS = {"steel": 3, "light_metal": 6}
EDGE_DIAGONALS = {"steel": 2.5, "light_metal": 3}

RuleName = Literal["diagonal_range", "field_fill", "diagonal_difference", "spacing", "edge_distance"]
Vertices = tuple[Point, Point, Point, Point]

_PIXELS = Scale.square(1)
_Finding = tuple[bool | None, str]


class RuleCheck(Record):
    rule: RuleName
    outcome: Literal["passed", "failed", "not_checkable"]
    detail: str


def diagonals(vertices: Vertices, scale: Scale = _PIXELS) -> tuple[float, float]:
    """From vertex 0 to 2 and from 1 to 3: in micrometres with a scale, otherwise in pixels."""
    return scale.length_um(vertices[0], vertices[2]), scale.length_um(vertices[1], vertices[3])


def check_rules(vertices: Vertices, conditions: Conditions, neighbours: Sequence[Vertices] = ()) -> list[RuleCheck]:
    """Check every rule on one indentation. `neighbours` are the others in its image."""
    findings: dict[RuleName, _Finding] = {
        "diagonal_range": _diagonal_range(vertices, conditions),
        "field_fill": _field_fill(vertices, conditions),
        "diagonal_difference": _diagonal_difference(vertices, conditions),
        "spacing": _spacing(vertices, conditions, neighbours),
        "edge_distance": _edge_distance(vertices, conditions),
    }
    return [
        RuleCheck(rule=rule, outcome="not_checkable" if met is None else "passed" if met else "failed", detail=detail)
        for rule, (met, detail) in findings.items()
    ]


def _mean_diagonal(vertices: Vertices, scale: Scale = _PIXELS) -> float:
    return sum(diagonals(vertices, scale)) / 2


def _centre(vertices: Vertices) -> Point:
    return sum(x for x, _ in vertices) / 4, sum(y for _, y in vertices) / 4


def _diagonal_range(vertices: Vertices, conditions: Conditions) -> _Finding:
    if conditions.scale is None:
        return None, "there is no scale"
    low, high = DIAGONAL_RANGE_UM
    diagonal_um = _mean_diagonal(vertices, conditions.scale)
    return low <= diagonal_um <= high, f"the diagonal is {diagonal_um:.1f} µm; {low} to {high} µm is valid"


def _field_fill(vertices: Vertices, conditions: Conditions) -> _Finding:
    low, high = FIELD_FILL
    fill = _mean_diagonal(vertices) / min(conditions.image_size)
    return low <= fill <= high, f"the diagonal fills {fill:.0%} of the field; it should fill {low:.0%} to {high:.0%}"


def _diagonal_difference(vertices: Vertices, conditions: Conditions) -> _Finding:
    short, long = sorted(diagonals(vertices, conditions.scale or _PIXELS))
    difference = long / short - 1 if short else math.inf
    return (
        difference <= MAX_DIAGONAL_DIFFERENCE,
        f"the diagonals differ by {difference:.1%}; the limit is {MAX_DIAGONAL_DIFFERENCE:.0%}",
    )


def _spacing(vertices: Vertices, conditions: Conditions, neighbours: Sequence[Vertices]) -> _Finding:
    """Of two indentations, the larger sets the spacing. A pass needs the whole distance in view on every side."""
    scale = conditions.scale or _PIXELS
    least = SPACING_DIAGONALS[conditions.material]
    (x, y), diagonal = _centre(vertices), _mean_diagonal(vertices, scale)
    gaps = [
        scale.length_um((x, y), _centre(other)) / max(diagonal, _mean_diagonal(other, scale)) for other in neighbours
    ]
    if gaps and min(gaps) < least:
        return False, f"a neighbour's centre is {min(gaps):.2f} diagonals away; the least is {least}"
    width, height = conditions.image_size
    in_view = min(min(x, width - 1 - x) * scale.um_per_px_x, min(y, height - 1 - y) * scale.um_per_px_y)
    if in_view < least * diagonal:
        return None, f"the image does not show {least} diagonals on every side"
    return True, f"no neighbour within {least} diagonals"


def _edge_distance(vertices: Vertices, conditions: Conditions) -> _Finding:
    if conditions.scale is None or conditions.edge_distance_mm is None:
        return None, "needs a scale and the distance to the specimen's edge"
    least = EDGE_DIAGONALS[conditions.material]
    distance = 1000 * conditions.edge_distance_mm / _mean_diagonal(vertices, conditions.scale)
    return distance >= least, f"the specimen's edge is {distance:.2f} diagonals away; the least is {least:g}"
