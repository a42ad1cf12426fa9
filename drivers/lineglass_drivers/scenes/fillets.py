"""Synthetic pictures of chicken fillets on a blue belt, with exact ground truth."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass_drivers.frame import Image
from lineglass_drivers.scenes import meat
from lineglass_drivers.scenes.meat import Fillet, paint_fillet

Size = tuple[int, int]
"""(width, height) in pixels."""

FRAME_SIZE = (1280, 1024)
DEFECT_KIND = "fan_bone"
LENGTH_SHARES = (0.44, 0.56)
"""A fillet's length, against the frame's shorter side."""
BELT_COLOUR = np.array([104, 58, 26], np.float32)
SLAT_PX = 64
NOISE_LEVELS = 2.0
NOISE_SHIFTS = 64


@dataclass(frozen=True)
class FilletScene:
    """A BGR image, and boolean masks of what it shows."""

    image: Image
    truth: NDArray[np.uint8]

    @property
    def mask(self) -> NDArray[np.bool_]:
        """Fan bones."""
        return np.equal(self.truth, meat.FAN_BONE)

    @property
    def part(self) -> NDArray[np.bool_]:
        return np.not_equal(self.truth, meat.BELT)

    @property
    def shadows(self) -> NDArray[np.bool_]:
        """Hollows, creases and bruises."""
        return np.equal(self.truth, meat.SHADOW)

    @property
    def edges(self) -> NDArray[np.bool_]:
        """Dark stretches of the rim."""
        return np.equal(self.truth, meat.EDGE)


def render_fillet(seed: int, *, defective: bool, size: Size = FRAME_SIZE) -> FilletScene:
    """One whole fillet, anywhere in the frame and at any angle. A defective one has one or two fan bones."""
    rng = np.random.default_rng(seed)
    length_px = rng.uniform(*LENGTH_SHARES) * min(size)
    fillet = paint_fillet(rng, length_px=length_px, angle=rng.uniform(0, 2 * np.pi), defective=defective)
    rows, columns = fillet.truth.shape
    left, top = (rng.uniform(0.1, 0.9, 2) * np.subtract(size, (columns, rows))).astype(int).tolist()
    image = bare_belt(size, int(rng.integers(size[0])))
    lay_fillet(image, fillet, left, top)
    truth = np.zeros(image.shape[:2], np.uint8)
    truth[top : top + rows, left : left + columns] = fillet.truth
    return FilletScene(add_sensor_noise(image, rng), truth)


def write_teaching_folder(folder: Path, seeds: Iterable[int], *, size: Size = FRAME_SIZE) -> None:
    """Write a folder for `lineglass teach`, an image a seed. Odd seeds give defective fillets."""
    for seed in seeds:
        defective = seed % 2 == 1
        scene = render_fillet(seed, defective=defective, size=size)
        _write(folder / (DEFECT_KIND if defective else "good") / f"{seed:06d}.jpg", scene.image)
        if defective:
            _write(folder / "masks" / DEFECT_KIND / f"{seed:06d}.png", scene.mask * np.uint8(255))


def bare_belt(size: Size, travel_px: int) -> Image:
    """The empty belt, after it has moved so far to the right."""
    loop = _belt_loop(size)
    start = -travel_px % (loop.shape[1] // 2)
    return loop[:, start : start + size[0]].copy()


def lay_fillet(image: Image, fillet: Fillet, left: int, top: int) -> None:
    """Draw a fillet into an image, which may cut it off at the left or right."""
    rows, columns = fillet.truth.shape
    first, last = max(0, -left), min(columns, image.shape[1] - left)
    if first >= last:
        return
    under = image[top : top + rows, left + first : left + last]
    light = cv2.cvtColor(1 - fillet.cast_shadow[:, first:last], cv2.COLOR_GRAY2BGR)
    opacity = fillet.opacity[:, first:last]
    shaded = cv2.multiply(under, light, dtype=cv2.CV_8U)
    under[:] = cv2.blendLinear(fillet.pixels[:, first:last], shaded, opacity, 1 - opacity)


def add_sensor_noise(image: Image, rng: np.random.Generator) -> Image:
    rows, columns = image.shape[:2]
    top, left = rng.integers(NOISE_SHIFTS, size=2)
    noise = _noise_sheet((columns, rows))[top : top + rows, left : left + columns]
    return cv2.add(image, noise, dtype=cv2.CV_8U)


@lru_cache(maxsize=2)
def _noise_sheet(size: Size) -> NDArray[np.int8]:
    """Drawing fresh noise would cost more than the rest of a frame, so each frame takes a window of this."""
    shape = (size[1] + NOISE_SHIFTS, size[0] + NOISE_SHIFTS, 3)
    return np.round(np.random.default_rng(0).standard_normal(shape, np.float32) * NOISE_LEVELS).astype(np.int8)


@lru_cache(maxsize=2)
def _belt_loop(size: Size) -> Image:
    """Two turns of a worn belt of hinged plastic slats, each at least a frame long."""
    rows, columns = size[1], -(-size[0] // SLAT_PX) * SLAT_PX
    y, x = np.ogrid[:rows, :columns]
    hinge = (x + 8 * (y // 24 % 2)) % SLAT_PX
    relief = cv2.GaussianBlur((1 - 0.3 * (hinge < 3) + 0.1 * (hinge == 4)).astype(np.float32), (0, 0), 1)
    wear = cv2.resize(np.random.default_rng(1).normal(1, 0.025, (rows // 8, 6)), (columns, rows))
    falloff = 1 - 0.5 * (y / rows - 0.5) ** 2
    return np.tile(((relief * wear * falloff)[..., None] * BELT_COLOUR).astype(np.uint8), (1, 2, 1))


def _write(path: Path, image: Image) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
