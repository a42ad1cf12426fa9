"""Edge evidence in straightened strips, and a Hough transform over a family of curves through them."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from lineglass.compiled import kernel
from lineglass.hardness.pyramid import Floats, Samples

Shifts = NDArray[np.int64]


def places(columns: int) -> Floats:
    """Where the columns of a strip lie along its arc, from 0 to 1."""
    return (np.arange(columns) + 0.5) / columns


@cache
def slope_filter(depth: int, sigma: float) -> Samples:
    """A matrix that takes the outward slope of a strip's columns, scaled so that a sharp step gives its height."""
    distance = np.subtract.outer(np.arange(-depth, 2 * depth), np.arange(depth))
    taps = distance * np.exp(-0.5 * (distance / sigma) ** 2)
    taps /= np.abs(taps).sum(axis=0) / 2
    taps[np.abs(taps) < 1e-4] = 0
    matrix = taps[depth : 2 * depth]
    matrix[0] += taps[:depth].sum(axis=0)
    matrix[-1] += taps[2 * depth :].sum(axis=0)
    return matrix.astype(np.float32)


@kernel
def soften(slopes: Samples, stiffness: float) -> Samples:
    """Map slopes into -1 to 1 against their strip's mean size, so that a short black mark cannot outvote a side."""
    soft = np.empty_like(slopes)
    for strip in range(len(slopes)):
        values, out, total = slopes[strip].reshape(-1), soft[strip].reshape(-1), np.float32(0)
        for i in range(len(values)):
            total += abs(values[i])
        usual = np.float32(stiffness * total / len(values) + 0.5)
        for i in range(len(values)):
            out[i] = values[i] / (abs(values[i]) + usual)
    return soft


@kernel
def vote(evidence: Samples, curves: Shifts, reach: int) -> Samples:
    """Mean evidence of (strip, curve, offset), for `curves` of (curve, column) moved by -`reach` to `reach`."""
    strips, columns, depth = evidence.shape
    width = 2 * reach + 1
    interleaved = np.empty((columns, depth * strips), np.float32)  # One long sum then serves all strips.
    for strip in range(strips):
        for column in range(columns):
            for k in range(depth):
                interleaved[column, k * strips + strip] = evidence[strip, column, k]
    votes, totals = np.empty((strips, len(curves), width), np.float32), np.empty(width * strips, np.float32)
    for curve in range(len(curves)):
        totals[:] = 0
        for column in range(columns):
            first = np.uint64(strips * min(max(depth // 2 - reach + curves[curve, column], 0), depth - width))
            for k in range(np.uint64(width * strips)):
                totals[k] += interleaved[column, first + np.uint64(k)]
        for strip in range(strips):
            for k in range(width):
                votes[strip, curve, k] = totals[k * strips + strip] / np.float32(columns)
    return votes
