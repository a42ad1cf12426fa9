"""The statistics of a series of readings."""

import math
import statistics
from collections.abc import Sequence

from lineglass.findings import Findings
from lineglass.lab.results import Tally, tally
from lineglass_drivers.errors import InputError


class Series(Tally):
    """A figure is None where there are too few readings or limits for it."""

    mean_hv: float | None = None
    standard_deviation_hv: float | None = None
    """Of the sample, with n − 1."""
    lowest_hv: float | None = None
    highest_hv: float | None = None
    range_hv: float | None = None
    min_hv: float | None = None
    max_hv: float | None = None
    out_of_tolerance: int | None = None
    cp: float | None = None
    """(max_hv − min_hv) / 6 s."""
    cpk: float | None = None
    """The distance from the mean to the nearer limit, over 3 s."""


def summarise_series(results: Sequence[Findings], min_hv: float | None = None, max_hv: float | None = None) -> Series:
    """Summarise the indentation under test of each result. One under review or without an HV is listed, not counted."""
    if min_hv is not None and max_hv is not None and min_hv >= max_hv:
        raise InputError(f"the lower limit ({min_hv:g}) must be below the upper ({max_hv:g})")
    series = Series(**dict(tally(results)), min_hv=min_hv, max_hv=max_hv)
    values = [hv for result in results if (hv := result.hv) is not None]
    if not values:
        return series

    mean = statistics.fmean(values)
    deviation = statistics.stdev(values) if len(values) > 1 else None
    low, high = -math.inf if min_hv is None else min_hv, math.inf if max_hv is None else max_hv
    figures = {
        "mean_hv": mean,
        "standard_deviation_hv": deviation,
        "lowest_hv": min(values),
        "highest_hv": max(values),
        "range_hv": max(values) - min(values),
    }
    if min_hv is not None or max_hv is not None:
        figures["out_of_tolerance"] = sum(not low <= value <= high for value in values)
        if deviation:
            figures["cp"] = (high - low) / (6 * deviation) if math.isfinite(high - low) else None
            figures["cpk"] = min(high - mean, mean - low) / (3 * deviation)
    return series.model_copy(update=figures)
