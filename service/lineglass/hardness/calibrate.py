"""Calibrate an objective from images taken through it. Each way also says, in words, what it rests on."""

import datetime
import math
import statistics
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from lineglass.hardness.calibration import Calibration, ImageSize
from lineglass.hardness.indentation import Indentation
from lineglass.hardness.micrometer import MAX_TILT_DEG, MIN_LINES, Ruling, find_rulings, scales_of_rulings
from lineglass.hardness.reading import HAND_UNCERTAINTY_PX
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image

MAX_PIXEL_ASPECT = 1.25
"""Scales further apart than this come from different objectives or divisions, not from the camera."""
MAX_BLOCK_SPREAD = 1.1
SQUARE = "; pixels taken as square"

NamedImages = Iterable[tuple[str, Image]]
T = TypeVar("T")


def from_micrometer(images: NamedImages, division_um: float, date: datetime.date) -> tuple[Calibration, str]:
    """From a stage micrometer: a cross, a grid or a picture along each axis gives separate x and y scales."""
    size, found = _examine(images, _rulings)
    rulings = [ruling for in_image in found for ruling in in_image]
    scales, uncertainty = scales_of_rulings(rulings, division_um), max(one.relative_uncertainty for one in rulings)
    basis = "; ".join(f"{one.lines} lines along {one.axis}, {one.pitch_px:.2f} px apart" for one in rulings)
    if len({ruling.axis for ruling in rulings}) == 1:
        basis += SQUARE
    return _calibration(scales, uncertainty, image_size=size, date=date, method="stage micrometer"), basis


def from_length(
    images: NamedImages, length_um: float, lengths_px: tuple[float, float], date: datetime.date
) -> tuple[Calibration, str]:
    """From the pixels that one known length covers along a row and down a column. The images give only their size."""
    size, _ = _examine(images, lambda image: None)
    scales, uncertainty = (length_um / lengths_px[0], length_um / lengths_px[1]), HAND_UNCERTAINTY_PX / min(lengths_px)
    basis = f"{length_um:g} µm" + (SQUARE if scales[0] == scales[1] else "")
    return _calibration(scales, uncertainty, image_size=size, date=date, method="known length"), basis


def from_block(images: NamedImages, diagonal_um: float, date: datetime.date) -> tuple[Calibration, str]:
    """From indentations in a reference block whose mean diagonal is known. Pixels count as square."""
    size, indentations = _examine(images, _indentation)
    diagonals_px = [statistics.fmean(indentation.diagonals_px) for indentation in indentations]
    if max(diagonals_px) > MAX_BLOCK_SPREAD * min(diagonals_px):
        raise InputError(
            f"diagonals of {min(diagonals_px):.1f} and {max(diagonals_px):.1f} px are too unlike for one block"
        )
    mean_px, count = statistics.fmean(diagonals_px), len(diagonals_px)
    # The measurer's own error may be the same in every image, so it does not average out.
    measuring_px = statistics.fmean(indentation.uncertainty_px for indentation in indentations)
    scatter_px = 2 * statistics.stdev(diagonals_px) / math.sqrt(count) if count > 1 else 0
    scale, uncertainty = diagonal_um / mean_px, math.hypot(measuring_px, scatter_px) / mean_px
    calibration = _calibration((scale, scale), uncertainty, image_size=size, date=date, method="reference block")
    return calibration, f"a mean diagonal of {mean_px:.2f} px is {diagonal_um:.2f} µm (n = {count}){SQUARE}"


def _examine(images: NamedImages, find: Callable[[Image], T]) -> tuple[ImageSize, list[T]]:
    """The size that all the images must share, and what `find` makes of each."""
    sizes, found = set(), []
    for name, image in images:
        sizes.add((image.shape[1], image.shape[0]))
        if len(sizes) > 1:
            raise InputError(f"{name}: its size differs from that of the images before it")
        try:
            found.append(find(image))
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    if not sizes:
        raise InputError("a calibration needs an image")
    return sizes.pop(), found


def _rulings(image: Image) -> list[Ruling]:
    if rulings := find_rulings(image):
        return rulings
    raise InputError(
        f"no micrometer found: it needs {MIN_LINES} or more sharp, even lines within {MAX_TILT_DEG}° of an axis"
    )


def _indentation(image: Image) -> Indentation:
    from lineglass.hardness.measure import measure_indentations

    found = measure_indentations(image)
    if not found or found[0].status != "ok":
        raise InputError(f"the indentation needs review: {found[0].reason}" if found else "no indentation found")
    return found[0]


def _calibration(scales: tuple[float, float], uncertainty: float, **record: Any) -> Calibration:
    x, y = scales
    if max(scales) > MAX_PIXEL_ASPECT * min(scales):
        raise InputError(f"{x:.5g} µm/px along x and {y:.5g} along y are too far apart for one objective")
    try:
        return Calibration(um_per_px_x=x, um_per_px_y=y, relative_uncertainty=uncertainty, **record)
    except ValueError as error:
        raise InputError(f"{x:.5g} µm/px is not a microscope's scale") from error
