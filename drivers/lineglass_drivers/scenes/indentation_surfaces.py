"""Specimen surfaces for synthetic indentations, as reflectance maps that are about 1 on clean metal."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]
Size = tuple[int, int]
"""(width, height) in pixels."""


def clouds(rng: np.random.Generator, size: Size, grain_px: tuple[float, float]) -> Plane:
    """Smooth noise of about unit spread, whose features measure `grain_px` along x and y."""
    coarse = rng.standard_normal((int(size[1] / grain_px[1]) + 2, int(size[0] / grain_px[0]) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)


def _marked(rng: np.random.Generator, size: Size, scratches: int, pores: int, pore_radius_px: float) -> Plane:
    marks = np.zeros(size[::-1], np.uint8)
    for _ in range(scratches):
        middle, angle = rng.uniform(0, size), rng.uniform(0, np.pi)
        reach = rng.uniform(0.1, 0.8) * max(size) * np.array([np.cos(angle), np.sin(angle)])
        ends = np.array([middle - reach, middle + reach], np.int32)
        cv2.polylines(marks, [ends], False, rng.uniform(15, 110), int(rng.integers(1, 3)), cv2.LINE_AA)
    for _ in range(pores):
        axes = rng.uniform(0.15, 1) * pore_radius_px * rng.uniform(1.4, 2.6, 2)
        box = (tuple(rng.uniform(0, size)), tuple(axes), rng.uniform(0, 180))
        cv2.ellipse(marks, box, rng.uniform(120, 230), -1, cv2.LINE_AA)
    return np.asarray(1 - marks * np.float32(1 / 255), np.float32)


def _polished(rng: np.random.Generator, size: Size) -> Plane:
    return _marked(rng, size, scratches=2, pores=12, pore_radius_px=4)


def _scratched(rng: np.random.Generator, size: Size) -> Plane:
    return _marked(rng, size, scratches=70, pores=20, pore_radius_px=4)


def _porous(rng: np.random.Generator, size: Size) -> Plane:
    return _marked(rng, size, scratches=3, pores=size[0] * size[1] // 5000, pore_radius_px=rng.uniform(6, 16))


def _etched(rng: np.random.Generator, size: Size) -> Plane:
    """Grains of differing shade, with dark boundaries."""
    seeds = np.ones(size[::-1], np.uint8)
    count = max(2, int(seeds.size / rng.uniform(30, 90) ** 2))
    seeds.flat[rng.integers(0, seeds.size, count)] = 0
    grains = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
    shades = rng.uniform(0.75, 1.05, count + 1).astype(np.float32)[np.asarray(grains, np.int32)]
    boundaries = cv2.morphologyEx(shades, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    shades[boundaries] *= rng.uniform(0.25, 0.6)
    return np.asarray(shades, np.float32)


def _ground(rng: np.random.Generator, size: Size) -> Plane:
    """Parallel grinding grooves."""
    span = int(np.hypot(*size)) + 2
    grooves = clouds(rng, (span, span), (rng.uniform(80, 300), rng.uniform(2.5, 6)))
    turn = cv2.getRotationMatrix2D((span / 2, span / 2), rng.uniform(0, 180), 1)
    turn[:, 2] -= (span - np.array(size)) / 2
    return np.asarray(0.85 + rng.uniform(0.08, 0.2) * cv2.warpAffine(grooves, turn, size), np.float32).clip(0.1, None)


def _mottled(rng: np.random.Generator, size: Size) -> Plane:
    return np.asarray(_polished(rng, size) * (0.85 + 0.12 * clouds(rng, size, (50, 40))), np.float32)


SURFACES: dict[str, Callable[[np.random.Generator, Size], Plane]] = {
    "polished": _polished,
    "scratched": _scratched,
    "etched": _etched,
    "porous": _porous,
    "ground": _ground,
    "mottled": _mottled,
    "cracked": _polished,
    "glassy": _polished,
}
"""On `cracked`, cracks run on past the tips. On `glassy`, the sides vanish and only the ridges show."""
