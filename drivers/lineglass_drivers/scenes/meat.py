"""Paint one chicken fillet, with the truth about each dark patch on it."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass_drivers.frame import Image

Field = NDArray[np.float32]
Points = NDArray[np.float64]

BELT, MEAT, EDGE, SHADOW, FAN_BONE = range(5)
"""The values of a truth map."""

MARGIN_PX = 16
"""Room round the outline for the shadow that the fillet casts."""
COARSE = 4
"""Light and colour vary slowly, so they are worked out on a grid this much coarser."""

# Colours are BGR. A tint is the share of light that a patch returns, against the meat round it.
PALE_MEAT, PINK_MEAT = np.array([160, 182, 226]), np.array([146, 152, 216])
FAT = np.array([188, 220, 238], np.float32)
HOLLOW_TINT, BRUISE_TINT = np.array([0.52, 0.52, 0.62]), np.array([0.56, 0.50, 0.76])
EDGE_TINT = np.array([0.62, 0.50, 0.52])
PALE_BONE_TINT, DARK_BONE_TINT = np.array([0.63, 0.54, 0.60]), np.array([0.47, 0.35, 0.46])
BONE_AT_EDGE_SHARE = 0.35


@dataclass(frozen=True)
class Fillet:
    """A fillet cut out from its background."""

    pixels: Image
    opacity: Field
    cast_shadow: Field
    """The share of the belt's light that it takes away."""
    truth: NDArray[np.uint8]


def paint_fillet(rng: np.random.Generator, *, length_px: float, angle: float, defective: bool) -> Fillet:
    """Paint a fillet whose long axis is turned by `angle` radians from the x axis."""
    outline = _outline(rng, length_px, angle)
    margin_px = min(MARGIN_PX, length_px / 8)
    outline += margin_px - outline.min(axis=0)
    columns, rows = (np.ceil((outline.max(axis=0) + margin_px) / COARSE).astype(int) * COARSE).tolist()
    opacity = _fill((rows, columns), outline)
    truth = (opacity > 0.5).astype(np.uint8)
    coarse_part = _fill((rows // COARSE, columns // COARSE), (outline + 0.5) / COARSE - 0.5)
    depth = cv2.distanceTransform((coarse_part > 0.5).astype(np.uint8), cv2.DIST_L2, 5) * COARSE

    colour = cv2.resize(_flesh(rng, depth, length_px), (columns, rows))
    canvas = _Canvas(colour, truth)
    for _ in range(rng.integers(1, 4)):
        _darken_edge(rng, canvas, outline, length_px)
    for _ in range(rng.integers(1, 5)):
        _add_shadow(rng, canvas, _spot(rng, depth, 0.05 * length_px, np.inf), length_px)
    if defective:
        for _ in range(1 + (rng.random() < 0.15)):
            _add_fan_bone(rng, canvas, depth, length_px)

    fibres = cv2.cvtColor(_fibres(rng, (columns, rows), angle), cv2.COLOR_GRAY2BGR)
    pixels = cv2.multiply(colour, fibres, dtype=cv2.CV_8U)
    cast_shadow = cv2.resize(cv2.GaussianBlur(np.roll(coarse_part, 1, (0, 1)), (7, 7), 1.6) * 0.55, (columns, rows))
    return Fillet(pixels, opacity, np.asarray(cast_shadow, np.float32), truth)


@dataclass(frozen=True)
class _Canvas:
    colour: Image
    truth: NDArray[np.uint8]

    def stain(self, polygon: Points, tint: Points, blur_px: float, kind: int, ribs: Points | None = None) -> None:
        """Tint the meat inside a polygon; the tint is weaker along `ribs`, an array of line segments."""
        low = np.maximum(polygon.min(axis=0) - 3 * blur_px - 1, 0).astype(int)
        high = (polygon.max(axis=0) + 3 * blur_px + 2).astype(int)
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        truth = self.truth[window]
        weight = _fill(truth.shape, polygon - low)
        truth[(weight > 0.5) & (truth != BELT)] = kind
        if ribs is not None:
            lines = cv2.polylines(np.zeros_like(truth), list((ribs - low).astype(np.int32)), False, 255, 1, cv2.LINE_AA)
            weight *= 1 - lines * np.float32(0.4 / 255)
        blurred = cv2.GaussianBlur(weight, (0, 0), blur_px)
        self.colour[window] *= cv2.merge([1 - blurred * float(1 - share) for share in tint])


def _fill(shape: tuple[int, ...], polygon: Points) -> Field:
    """How much of each pixel a polygon covers."""
    sixteenths = np.round(polygon * 16).astype(np.int32)
    covered = cv2.fillPoly(np.zeros(shape, np.uint8), [sixteenths], 255, cv2.LINE_AA, shift=4)
    return np.multiply(covered, 1 / 255, dtype=np.float32)


def _turn(points: Points, angle: float) -> Points:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]))


def _wobble(rng: np.random.Generator, turn: Points, harmonics: range, strength: float) -> Points:
    """A smooth random function of an angle, near 1."""
    k = np.array(harmonics)[:, None]
    waves = rng.normal(0, strength, k.shape) / k * np.cos(k * turn + rng.uniform(0, 2 * np.pi, k.shape))
    return np.asarray(1 + waves.sum(axis=0))


def _outline(rng: np.random.Generator, length_px: float, angle: float) -> Points:
    """A bent teardrop: broad at the shoulder, tapering to the tail."""
    turn = np.linspace(0, 2 * np.pi, 160, endpoint=False)
    x = np.cos(turn)
    y = np.sin(turn) * rng.uniform(0.46, 0.56) * (1 - rng.uniform(0.35, 0.55) * x) + rng.uniform(-0.2, 0.2) * x**2
    return _turn(np.column_stack([x, y]) * _wobble(rng, turn, range(3, 16), 0.035)[:, None] * length_px / 2, angle)


def _clouds(rng: np.random.Generator, shape: tuple[int, ...], cells: int) -> Field:
    """Smooth noise of about unit deviation."""
    noise = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(noise, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC), np.float32)


def _flesh(rng: np.random.Generator, depth: Image, length_px: float) -> Field:
    """The colour of a lumpy, wet dome of meat with fat along its rim, lit from the top left."""
    dome = cv2.GaussianBlur(np.sqrt(depth / length_px), (0, 0), 2)
    height = dome * (1 + 0.045 * _clouds(rng, depth.shape, 7) + 0.012 * _clouds(rng, depth.shape, 18))
    slope_y, slope_x = np.gradient(height * (0.3 * length_px / COARSE))
    facing = (0.25 * slope_x + 0.3 * slope_y + 0.92) / np.sqrt(1 + slope_x**2 + slope_y**2)
    light = (0.52 + 0.47 * facing) * rng.uniform(0.9, 1.04)
    pinkness = (rng.uniform(0.1, 0.9) + 0.2 * _clouds(rng, depth.shape, 6))[..., None]
    colour = PALE_MEAT + pinkness * (PINK_MEAT - PALE_MEAT)
    fat = _clouds(rng, depth.shape, 6) + 0.3 * _clouds(rng, depth.shape, 30) - depth / (0.06 * length_px)
    colour += np.clip(fat, 0, 0.85)[..., None] * (FAT - colour)
    gloss = np.clip(facing, 0, 1) ** 60 * np.clip(0.5 + 0.5 * _clouds(rng, depth.shape, 50), 0, 2)
    return np.asarray(colour * light[..., None] + 26 * gloss[..., None], np.float32)


@cache
def _fibre_sheet() -> Image:
    noise = np.random.default_rng(0).standard_normal((2, 512, 512), np.float32)
    fine, bundles = cv2.GaussianBlur(noise[0], (0, 0), 9, sigmaY=0.9), cv2.GaussianBlur(noise[1], (0, 0), 30, sigmaY=3)
    return np.asarray(1 + 0.014 * fine / fine.std() + 0.012 * bundles / bundles.std())


def _fibres(rng: np.random.Generator, size: tuple[int, int], angle: float) -> Image:
    """The grain of the muscle, which runs aslant of the long axis."""
    placing = cv2.getRotationMatrix2D(rng.uniform(0, 512, 2).tolist(), -np.degrees(angle) + rng.uniform(-35, 35), 1)
    return cv2.warpAffine(_fibre_sheet(), placing, size, borderMode=cv2.BORDER_REFLECT)


def _spot(rng: np.random.Generator, depth: Image, shallowest_px: float, deepest_px: float) -> Points:
    """A random point whose distance from the rim lies in a range."""
    rows, columns = np.nonzero((depth >= shallowest_px) & (depth <= deepest_px + COARSE))
    pick = rng.integers(len(rows))
    return np.array([(columns[pick] + 0.5) * COARSE, (rows[pick] + 0.5) * COARSE])


def _darken_edge(rng: np.random.Generator, canvas: _Canvas, outline: Points, length_px: float) -> None:
    """A stretch of rim that is thin or curls away from the light."""
    rim = np.roll(outline, rng.integers(len(outline)), axis=0)[: rng.integers(12, 36)]
    inward = outline.mean(axis=0) - rim
    inward /= np.linalg.norm(inward, axis=1, keepdims=True)
    width = np.sin(np.linspace(0, np.pi, len(rim)))[:, None] * rng.uniform(0.02, 0.05) * length_px
    band = np.vstack([rim - 4 * inward, (rim + width * inward)[::-1]])
    canvas.stain(band, EDGE_TINT ** rng.uniform(0.6, 1.1), rng.uniform(0.004, 0.008) * length_px, EDGE)


def _add_shadow(rng: np.random.Generator, canvas: _Canvas, centre: Points, length_px: float) -> None:
    """A hollow, a crease or a bruise: as dark as a pale bone, but softer in outline and warmer in colour."""
    turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    radius, stretch = rng.uniform(0.025, 0.055) * length_px, rng.uniform(1, 2.3)
    x, y = np.cos(turn) * stretch, np.sin(turn) / stretch + rng.uniform(-0.4, 0.4) * np.cos(turn) ** 2
    blot = _turn(np.column_stack([x, y]) * radius * _wobble(rng, turn, range(2, 7), 0.2)[:, None], rng.uniform(0, 7))
    tint = (HOLLOW_TINT + rng.random() * (BRUISE_TINT - HOLLOW_TINT)) ** rng.uniform(0.4, 1)
    canvas.stain(blot + centre, tint, rng.uniform(0.2, 0.45) * radius / stretch, SHADOW)


def _add_fan_bone(rng: np.random.Generator, canvas: _Canvas, depth: Image, length_px: float) -> None:
    """A thin, ribbed sector of bone, dark with marrow."""
    radius, spread = rng.uniform(0.08, 0.15) * length_px, rng.uniform(0.35, 0.65)
    at_edge = rng.random() < BONE_AT_EDGE_SHARE
    centre = _spot(rng, depth, 0.2 * radius, 0.35 * radius) if at_edge else _spot(rng, depth, 0.7 * radius, np.inf)
    turn = np.linspace(-spread, spread, 14)
    arc = np.column_stack([np.cos(turn), np.sin(turn)]) * rng.normal(1, 0.035, (len(turn), 1))
    stem = np.array([[0.3, 0.12], [0.0, 0.07], [0.0, -0.07], [0.3, -0.12]])
    fan = _turn((np.vstack([arc, stem]) - [0.6, 0]) * radius, rng.uniform(0, 2 * np.pi)) + centre
    tips = fan[1 : len(turn) : 2]
    ribs = np.stack([tips, 0.25 * tips + 0.75 * fan[-3:-1].mean(axis=0)], axis=1)
    tint = PALE_BONE_TINT + rng.random() * (DARK_BONE_TINT - PALE_BONE_TINT)
    canvas.stain(fan, tint, rng.uniform(0.8, 1.6), FAN_BONE, ribs)
