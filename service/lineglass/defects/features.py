"""Describe a segmented region: the paper's features, its contrast and texture, and its saliency."""

import math

import cv2
import numpy as np

from lineglass.defects.candidates import Seed
from lineglass.defects.scene import Scene
from lineglass.defects.segmentation import Segment, grow
from lineglass.defects.stored import Floats

GREY_FEATURES = (
    "peak saliency",
    "mean saliency",
    "surrounding saliency",
    "seed area",
    "distance to background",
    "area",
    "circularity",
    "aspect ratio",
    "solidity",
    "contrast",
    "separation",
    "overlap with surroundings",
    "roughness",
    "surrounding roughness",
    "surrounding brightness",
    "x",
    "y",
)
COLOUR_FEATURES = (*GREY_FEATURES, "red - green", "red - blue", "green - blue", "red/blue overlap", "colour contrast")
PEAK = GREY_FEATURES.index("peak saliency")
DISTANCE = GREY_FEATURES.index("distance to background")
HISTOGRAM_BINS = 16


def describe_region(segment: Segment, seed: Seed, scene: Scene) -> Floats:
    """The values of `GREY_FEATURES` or `COLOUR_FEATURES`. Sizes are in working pixels, and ratios are logarithms."""
    clip, inside = segment.clip, segment.inside
    ring = grow(inside, math.ceil(5 * clip.zoom)) & ~grow(inside, 1)
    ring = ring if ring.any() else inside
    own, around = clip.grey[inside], clip.grey[ring]
    u, v = float(own.mean()) + 0.02, float(around.mean()) + 0.02
    spread_in, spread_out = float(own.std()) + 0.002, float(around.std()) + 0.002
    features = [
        seed.peak,
        clip.saliency[inside].mean(),
        clip.saliency[ring].mean(),
        math.log(len(seed.cells)),
        math.asinh(clip.depth[inside].mean()),
        *_shape(segment),
        math.log(u / v),
        math.asinh(abs(u - v) / spread_out),
        _histogram_overlap(own, around),
        math.log(spread_in / v),
        math.log(spread_out / v),
        math.log(v / (float(scene.view.cells[::4, ::4].mean()) + 0.02)),
        *(np.array(seed.place) / scene.depth.shape[::-1]),
    ]
    if clip.pixels.ndim == 3:
        colours = clip.pixels[inside]
        blue, green, red = mean = colours.mean(0) / u
        features += [red - green, red - blue, green - blue, _histogram_overlap(colours[:, 2], colours[:, 0])]
        features.append(np.abs(mean - clip.pixels[ring].mean(0) / v).sum())
    return np.array(features, np.float32)


def _shape(segment: Segment) -> list[float]:
    """Area, circularity (4 pi area / perimeter^2), aspect ratio and solidity."""
    area = np.count_nonzero(segment.inside)
    # The contour runs through pixel centres, half a pixel inside the region's rim.
    perimeter = cv2.arcLength(segment.contour, closed=True) + math.pi
    hull = cv2.convexHull(segment.contour)
    hull_area = cv2.contourArea(hull) + cv2.arcLength(hull, closed=True) / 2 + 1
    short, long = sorted(cv2.minAreaRect(hull)[1])
    circularity = 4 * math.pi * area / perimeter**2
    return [math.log(area / segment.clip.zoom**2), circularity, math.log((long + 1) / (short + 1)), area / hull_area]


def _histogram_overlap(first: Floats, second: Floats) -> float:
    """The share that two normalised histograms have in common, over the range that both span."""
    low, high = min(first.min(), second.min()), max(first.max(), second.max())
    gain = (HISTOGRAM_BINS - 0.01) / (high - low + 1e-6)
    one, other = (
        np.bincount(((values - low) * gain).astype(np.intp), minlength=HISTOGRAM_BINS) / len(values)
        for values in (first, second)
    )
    return float(np.minimum(one, other).sum())
