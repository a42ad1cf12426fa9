"""Synthetic microscope images of Vickers indentations, with exact vertices."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass_drivers.errors import InputError
from lineglass_drivers.scenes.indentation_surfaces import SURFACES, Plane, Size, clouds

FACETS = ("dark", "bright", "mixed")
Vertices = NDArray[np.float64]

NEIGHBOUR_SPACING = 1.4
"""Least distance between centres, in diagonals."""
NOISE_TILE_PX = 251


@dataclass(frozen=True)
class IndentationScene:
    image: NDArray[np.uint8]
    """Grey, or BGR under coloured light."""
    vertices: list[Vertices]
    """Four (x, y) an indentation, in order round the outline; the one under test comes first."""


def render_indentations(
    seed: int,
    *,
    size: Size = (1280, 1024),
    diagonal_px: float | None = None,
    surface: str = "polished",
    facets: str = "dark",
    count: int = 1,
    centre: tuple[float, float] | None = None,
    angle_deg: float | None = None,
    bow: float | None = None,
    blur_px: float | None = None,
    noise: float | None = None,
    coloured: bool = False,
) -> IndentationScene:
    """Draw up to `count` indentations, as many as fit, on one of `SURFACES`. What is None follows from the seed.

    `diagonal_px` is the exact mean diagonal. `bow` is how far the middle of a side stands out (pile-up) or in
    (sink-in, negative), as a share of the side. `blur_px` and `noise` (in grey levels) are standard deviations.
    """
    for name, value, known in (("surface", surface, tuple(SURFACES)), ("facets", facets, FACETS)):
        if value not in known:
            raise InputError(f"unknown {name} {value!r}: choose from {', '.join(known)}")
    rng = np.random.default_rng(seed)
    diagonal = min(size) * 0.07 * 10 ** rng.uniform(0, 1) if diagonal_px is None else diagonal_px
    angle = rng.uniform(0, np.pi / 2) if angle_deg is None else np.radians(angle_deg)
    bow = rng.uniform(-0.04, 0.03) if bow is None else bow
    reflectance = SURFACES[surface](rng, size)
    outlines = [_square(rng, middle, diagonal, angle) for middle in _centres(rng, size, diagonal, count, centre)]
    for vertices in outlines:
        if surface == "cracked":
            _crack(rng, reflectance, vertices)
        _indent(rng, reflectance, vertices, bow, "glassy" if surface == "glassy" else facets)
    exposure = rng.uniform(80, 120) if surface == "glassy" or facets != "dark" else rng.uniform(150, 235)
    blur_px = rng.uniform(0.6, 1.5) if blur_px is None else blur_px
    noise = rng.uniform(1, 4) if noise is None else noise
    return IndentationScene(
        _photograph(rng, reflectance, exposure, blur_px, noise, coloured), outlines if count else []
    )


def _centres(
    rng: np.random.Generator, size: Size, diagonal: float, count: int, first: tuple[float, float] | None
) -> list[NDArray[np.float64]]:
    middle = (np.array(size) - 1) / 2
    room = np.maximum(middle - 0.55 * diagonal, 0)
    centres = [
        middle + rng.uniform(-1, 1, 2) * np.minimum(room, 0.06 * min(size)) if first is None else np.array(first)
    ]
    for centre in middle + rng.uniform(-1, 1, (50 * count, 2)) * room:
        apart = np.linalg.norm(centres - centre, axis=1).min() > NEIGHBOUR_SPACING * diagonal
        if apart and np.linalg.norm(centre - middle) > np.linalg.norm(centres[0] - middle):
            centres.append(centre)
    return centres[:count]


def _square(rng: np.random.Generator, centre: NDArray[np.float64], diagonal: float, angle: float) -> Vertices:
    """The diagonals differ by up to 3%, and cross up to 1% off their middles, as on a slightly tilted specimen."""
    stretch, shift_u, shift_v = rng.uniform(-1, 1, 3) * (0.015, 0.02, 0.02)
    reach = 1 + np.array([stretch + shift_u, -stretch + shift_v, stretch - shift_u, -stretch - shift_v])
    angles = angle + np.arange(4) * np.pi / 2
    return np.asarray(centre + (diagonal / 2 * reach)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))


def _crack(rng: np.random.Generator, reflectance: Plane, vertices: Vertices) -> None:
    for tip in vertices:
        step = (tip - vertices.mean(0)) * rng.uniform(0.05, 0.15)
        path = tip + np.cumsum([(0, 0), *(step + rng.normal(0, 0.12 * np.linalg.norm(step), (8, 2)))], axis=0)
        cv2.polylines(reflectance, [np.round(path * 16).astype(np.int32)], False, rng.uniform(0.2, 0.5), 1, shift=4)


def _facet_shades(rng: np.random.Generator, facets: str) -> NDArray[np.float32]:
    if facets == "glassy":
        shades = rng.uniform(0.985, 1.015, 4)
    elif facets == "bright":
        shades = rng.uniform(1.5, 1.9) * rng.uniform(0.9, 1.1, 4)
    else:
        shades = rng.uniform(0.1, 0.5) * rng.uniform(0.75, 1.25, 4)
        if facets == "mixed":
            shades[rng.integers(4)] = rng.uniform(1.4, 2.2)
    return shades.astype(np.float32)


def _indent(rng: np.random.Generator, reflectance: Plane, vertices: Vertices, bow: float, facets: str) -> None:
    """Press one indentation into `reflectance`, with each pixel shaded by the share of it that is covered."""
    axes = vertices[:2] - vertices[2:]
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    apex = vertices[0] + axes[0] * ((vertices[1] - vertices[0]) @ axes[0])
    reach = np.linalg.norm(vertices - apex, axis=1).astype(np.float32)
    radius = float(reach.mean())
    left, top = np.maximum(apex - 1.05 * radius - 4, 0).astype(int)
    right, bottom = np.maximum(apex + 1.05 * radius + 5, 0).astype(int)
    patch = reflectance[top:bottom, left:right]
    if not patch.size:
        return
    x = (np.arange(patch.shape[1]) + left - apex[0]).astype(np.float32)
    y = (np.arange(patch.shape[0]) + top - apex[1]).astype(np.float32)[:, None]
    u, v = (x * float(axis[0]) + y * float(axis[1]) for axis in axes)
    a, b = np.maximum(u / reach[0], -u / reach[2]), np.maximum(v / reach[1], -v / reach[3])
    depth_px = (1 + 2 * float(bow) * (1 - (a - b) ** 2) - a - b) * (radius / 2**0.5)
    cover = (depth_px + 0.5).clip(0, 1)

    shades = _facet_shades(rng, facets)
    past_u, past_v = (u + 0.5).clip(0, 1), (v + 0.5).clip(0, 1)
    near = shades[1] + past_u * (shades[0] - shades[1])
    far = shades[2] + past_u * (shades[3] - shades[2])
    floor = far + past_v * (near - far)
    if facets != "glassy":
        floor *= 1 + 0.04 * clouds(rng, (patch.shape[1], patch.shape[0]), (9, 9))
    width_px = max(0.9, radius * rng.uniform(0.008, 0.02))
    ridges = np.exp(np.maximum(-0.5 * (np.minimum(abs(u), abs(v)) / width_px) ** 2, -20))
    if facets == "glassy":
        floor = patch * (floor + rng.uniform(0.4, 0.9) * ridges * (1 - 0.4 * np.maximum(a, b)))
    else:
        floor += max(0, rng.uniform(-0.3, 0.9)) * ridges * (1 - np.maximum(a, b)).clip(0, 1)
    patch += cover * (floor - patch)


def _photograph(
    rng: np.random.Generator, reflectance: Plane, exposure: float, blur_px: float, noise: float, coloured: bool
) -> NDArray[np.uint8]:
    """Light the scene unevenly, blur it, and add sensor noise."""
    rows, columns = reflectance.shape
    for axis_shape in ((1, columns), (rows, 1)):
        offset = np.linspace(-1, 1, max(axis_shape), dtype=np.float32) - rng.uniform(-0.3, 0.3)
        reflectance *= ((1 - rng.uniform(0, 0.2) * offset**2) * exposure**0.5).reshape(axis_shape)
    light = cv2.GaussianBlur(reflectance, (0, 0), blur_px) if blur_px > 0 else reflectance
    tile = noise * rng.standard_normal((NOISE_TILE_PX, NOISE_TILE_PX), np.float32)
    light += np.tile(tile, (rows // NOISE_TILE_PX + 1, columns // NOISE_TILE_PX + 1))[:rows, :columns]
    np.maximum(light, 0, out=light)
    gains = rng.permutation([1, rng.uniform(0.3, 0.9), rng.uniform(0.05, 0.5)]) if coloured else [1]
    return np.asarray(cv2.merge([cv2.convertScaleAbs(light, alpha=float(gain)) for gain in gains]), np.uint8)
