"""From vertices and the conditions of the test to a hardness reading."""

import datetime
import math
from collections.abc import Sequence
from typing import Any

from lineglass.hardness.conditions import Conditions
from lineglass.hardness.indentation import Indentation
from lineglass.hardness.loads import parse_load
from lineglass.hardness.rules import RuleCheck, Vertices, check_rules, diagonals
from lineglass.judgement import Judgement
from lineglass_drivers.errors import InputError

HAND_UNCERTAINTY_PX = 1.0
"""What is assumed of a diagonal whose vertices an operator placed."""
MIN_DIAGONAL_PX = 2


class Reading(Indentation):
    hv: float | None = None
    """None without a scale and a load that fit the image."""
    hv_uncertainty: float | None = None
    """Half-width of the 95% interval from the diagonal and the scale. The tester's force and indenter add to it."""
    designation: str | None = None
    """As it is reported: `640 HV 30`."""
    load: str | None = None
    diagonals_um: tuple[float, float] | None = None
    calibration: str | None = None
    """The objective whose calibration gave the scale."""
    calibration_date: datetime.date | None = None
    rules: tuple[RuleCheck, ...] = ()

    @property
    def failed_rules(self) -> list[RuleCheck]:
        return [check for check in self.rules if check.outcome == "failed"]


class HardnessFindings(Judgement):
    indentations: list[Reading]
    """The first is the one under test."""
    conditions: Conditions


def read_indentations(indentations: Sequence[Indentation], conditions: Conditions) -> list[Reading]:
    """Give a reading to each indentation of one image. The first is the one under test."""
    elsewhere = conditions.model_copy(update={"edge_distance_mm": None})
    return [
        _read(one, elsewhere if place else conditions, [other.vertices for other in indentations if other is not one])
        for place, one in enumerate(indentations)
    ]


def read_vertices(vertices: Vertices, conditions: Conditions, neighbours: Sequence[Vertices] = ()) -> Reading:
    """The reading for four vertices that an operator placed, in order round the outline."""
    width, height = conditions.image_size
    if not all(1 <= x <= width - 2 and 1 <= y <= height - 2 for x, y in vertices):
        raise InputError(
            f"every vertex must lie clear of the border of the {width}x{height} image: a cut-off tip cannot be measured"
        )
    if not _is_convex(vertices) or min(diagonals(vertices)) < MIN_DIAGONAL_PX:
        raise InputError("the four vertices must be apart, and in order round the outline")
    placed = Indentation(
        status="ok",
        vertices=vertices,
        diagonals_px=diagonals(vertices),
        uncertainty_px=HAND_UNCERTAINTY_PX,
        confidence=1,
    )
    return _read(placed, conditions, neighbours)


def _read(indentation: Indentation, conditions: Conditions, neighbours: Sequence[Vertices]) -> Reading:
    fields: dict[str, Any] = dict(indentation) | {"load": conditions.load}
    diagonal_px = sum(diagonals(indentation.vertices)) / 2
    if diagonal_px < MIN_DIAGONAL_PX:
        return Reading(**fields)
    fields["rules"] = check_rules(indentation.vertices, conditions, neighbours)
    if scale := conditions.scale:
        first_um, second_um = diagonals(indentation.vertices, scale)
        fields |= {
            "diagonals_um": (round(first_um, 4), round(second_um, 4)),
            "calibration": conditions.calibration,
            "calibration_date": conditions.calibration_date,
        }
        if conditions.load:
            load = parse_load(conditions.load)
            hv = load.hardness((first_um + second_um) / 2)
            # HV goes as 1 / d², so its relative uncertainty is twice the diagonal's.
            relative = 2 * math.hypot(indentation.uncertainty_px / diagonal_px, scale.relative_uncertainty)
            fields |= {
                "hv": float(f"{hv:.6g}"),
                "hv_uncertainty": float(f"{hv * relative:.3g}"),
                "designation": load.designation(hv, conditions.dwell_s),
            }
    return Reading(**fields)


def _is_convex(vertices: Vertices) -> bool:
    corners = [(vertices[i - 2], vertices[i - 1], vertices[i]) for i in range(4)]
    turns = [(b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0]) for a, b, c in corners]
    return min(turns) > 0 or max(turns) < 0
