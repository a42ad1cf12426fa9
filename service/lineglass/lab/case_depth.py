"""Case depth: where the hardness of a traverse falls to a limit."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from lineglass.judgement import Record
from lineglass.lab.traverse import Traverse
from lineglass_drivers.errors import InputError

CHD_LIMIT_HV = 550
CHD_LOAD = "HV 1"
NHD_ABOVE_CORE_HV = 50
SCATTER_HV = 50
"""Readings in a core differ by less than this."""

Method = Literal["CHD", "NHD"]
Curve = list[tuple[float, float]]


class CaseDepth(Record):
    method: Method
    limit_hv: float
    core_hv: float | None
    depth_mm: float | None
    """None unless the hardness falls through the limit exactly once, between two readings that count."""
    falls_mm: list[float]
    """Every depth at which the curve falls through the limit."""
    notes: list[str]
    """Why there is no depth, and what else the reader should know."""
    curve: Curve
    """(depth in mm, mean HV at that depth), from the surface inwards."""
    traverse: Traverse


def case_hardening_depth(traverse: Traverse, limit_hv: float = CHD_LIMIT_HV) -> CaseDepth:
    """CHD: the depth at which hardness falls to 550 HV 1, or to another agreed limit."""
    other_load = traverse.load and traverse.load != CHD_LOAD
    notes = [f"measured at {traverse.load}; CHD is defined at {CHD_LOAD}"] if other_load else []
    return _case_depth(traverse, "CHD", limit_hv, None, notes)


def nitriding_depth(traverse: Traverse, core_hv: float) -> CaseDepth:
    """NHD: the depth at which hardness falls to 50 HV above the core's."""
    return _case_depth(traverse, "NHD", core_hv + NHD_ABOVE_CORE_HV, core_hv, [])


def core_hardness(traverse: Traverse, readings: int) -> float:
    """The mean of the deepest readings, all of which must count, and lie where the curve has levelled off."""
    deepest = [point.hv for point in sorted(traverse.points, key=lambda point: point.depth_mm)[-readings:] if point.hv]
    if len(deepest) != readings:
        raise InputError(f"only {len(deepest)} of the {readings} deepest readings have an HV for the core hardness")
    if (spread := max(deepest) - min(deepest)) > SCATTER_HV:
        raise InputError(
            f"the {readings} deepest readings differ by {spread:.0f} HV, so they are not all in the core: "
            "extend the traverse, or give the core's hardness"
        )
    return statistics.fmean(deepest)


def _case_depth(
    traverse: Traverse, method: Method, limit_hv: float, core_hv: float | None, notes: list[str]
) -> CaseDepth:
    """Interpolate in a straight line between the readings on either side of the limit. Nothing is extrapolated."""
    curve = _curve(traverse)
    spans = [(outer, inner) for outer, inner in pairwise(curve) if outer[1] > limit_hv >= inner[1]]
    falls_mm = [d1 + (d2 - d1) * (hv1 - limit_hv) / (hv1 - hv2) for (d1, hv1), (d2, hv2) in spans]
    missing_mm = [point.depth_mm for point in traverse.points if point.hv is None]

    if len(curve) < 2:
        problem = "there are readings at fewer than two depths"
    elif curve[-1][1] > limit_hv:
        problem = f"the hardness is above the limit at the deepest reading, {curve[-1][0]:g} mm: extend the traverse"
    elif not spans:
        problem = "the hardness is nowhere above the limit"
    elif len(spans) > 1:
        problem = f"the hardness falls through the limit more than once, at {_listed(falls_mm)} mm"
    elif beside := [depth for depth in missing_mm if spans[0][0][0] <= depth <= spans[0][1][0]]:
        problem = f"the curve crosses the limit where a reading is left out, at {_listed(beside)} mm: review it"
    else:
        problem = None
        if curve[0][1] <= limit_hv:
            notes = [*notes, "the readings nearest the surface are at or below the limit"]
        for (_, outer_hv), (depth_mm, inner_hv) in pairwise(curve):
            if depth_mm > falls_mm[0] and (rise := inner_hv - outer_hv) > SCATTER_HV:
                notes = [*notes, f"the hardness rises again by {rise:.0f} HV at {depth_mm:g} mm: check the depths"]
    return CaseDepth(
        method=method,
        limit_hv=limit_hv,
        core_hv=core_hv,
        depth_mm=None if problem else falls_mm[0],
        falls_mm=falls_mm,
        notes=[problem, *notes] if problem else notes,
        curve=curve,
        traverse=traverse,
    )


def _curve(traverse: Traverse) -> Curve:
    by_depth = defaultdict(list)
    for point in traverse.points:
        if point.hv is not None:
            by_depth[point.depth_mm].append(point.hv)
    return [(depth_mm, statistics.fmean(values)) for depth_mm, values in sorted(by_depth.items())]


def _listed(depths_mm: Sequence[float]) -> str:
    return " and ".join(f"{depth:.3f}" for depth in depths_mm)
