"""Refuse frames in which a defect could not be seen: black, saturated, blurred, noisy or empty ones."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from lineglass.contours.evolution import Mask
from lineglass.defects.channels import BLACK_LEVEL
from lineglass.defects.sharpness import BANDS, measure_detail
from lineglass.defects.stored import Floats, Stored, StoredArray, require_shape
from lineglass.defects.view import Box, View, in_pixels, quantile, to_grey
from lineglass.judgement import Judgement
from lineglass_drivers.reasons import Reason

WHITE = 0.98
BRIGHTNESS_MARGIN = 0.5
SATURATION_MARGIN = 0.15
CONTRAST_MARGIN = 0.7
CLARITY_MARGIN = 0.8
GRAIN_MARGIN = 0.92
STRUCTURE_MARGIN = 0.4
"""Each limit lies this far beyond the worst taught frame."""
SPREAD_MARGIN = 5.0
"""In standard errors of a band's logarithm: a few parts that vary much understate how low the next may go."""
HARMLESS_NOISE = 0.01
"""As a share of the brightness. Less noise than this hides no defect, so a change in it counts for little."""
SPOILT_SHARE = 1 / 3
"""A taught frame under this share of the lowest tenth, in any measure, was filed as good by mistake."""
MIN_CLARITY = 0.7
"""A band that is ever fainter than this on a good part comes and goes with the noise, and is not judged."""


class Light(NamedTuple):
    brightness: float
    saturation: float
    """The share of white pixels."""


class Exposure(NamedTuple):
    light: Light
    contrast: Floats
    """The detail in each band over the brightness, which exposure does not change."""
    clarity: Floats
    """The detail in each band over the noise."""
    structure: float
    """Contrast at the scale of several cells, over the brightness. Sensor noise has next to none."""
    grain: float
    """The median contrast of the part's cells. A few edges or streaks do not move it, so it shows a slighter haze."""


class LightLimits(Stored):
    min_brightness: float
    max_saturation: float

    @classmethod
    def around(cls, brightness: float, saturation: float) -> Self:
        """Limits beyond the lowest taught brightness and the highest taught share of white."""
        most_white = saturation + SATURATION_MARGIN * (1 - saturation)
        return cls(min_brightness=BRIGHTNESS_MARGIN * brightness, max_saturation=most_white)

    def fault(self, light: Light) -> Judgement | None:
        if light.brightness < self.min_brightness:
            return Judgement(reason=Reason.BAD_IMAGE, detail="the frame is black or far darker than any taught")
        if light.saturation > self.max_saturation:
            return Judgement(reason=Reason.BAD_IMAGE, detail=f"the frame is {light.saturation:.0%} saturated")
        return None


class ExposureLimits(Stored):
    light: LightLimits
    min_contrast: StoredArray
    min_clarity: StoredArray
    min_structure: float
    min_grain: float

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        require_shape(self.min_contrast, BANDS)
        require_shape(self.min_clarity, BANDS)
        return self

    def fault(self, exposure: Exposure) -> Judgement | None:
        if fault := self.light.fault(exposure.light):
            return fault
        if exposure.structure < self.min_structure:
            return Judgement(reason=Reason.NO_PART, detail="the frame is blank where a part is due")
        if (exposure.contrast < self.min_contrast).any() or exposure.grain < self.min_grain:
            return Judgement(reason=Reason.BAD_IMAGE, detail="the frame is out of focus, blurred by motion or hazy")
        if (exposure.clarity < self.min_clarity).any():
            return Judgement(reason=Reason.BAD_IMAGE, detail="the frame is too noisy or blurred to show fine detail")
        return None


def measure_light(view: View, window: Box) -> Light:
    white = view.grey[in_pixels(window)][::2, ::2] >= WHITE
    return Light(float(to_grey(view.cells[window]).mean()), float(white.mean()))


def measure_exposure(view: View, window: Box, part: Mask) -> Exposure:
    """`part` marks the part's cells within `window`."""
    light, coarse = measure_light(view, window), to_grey(view.cells[window])
    level, surround = light.brightness + 1e-3, cv2.blur(coarse, (7, 7))
    bands, noise = measure_detail(view.grey[in_pixels(window)])
    contrasts = (np.abs(coarse - surround) / (surround + BLACK_LEVEL * level))[part]
    grain = math.hypot(quantile(contrasts, 0.5) if contrasts.size else 0, HARMLESS_NOISE / 2)
    clarity = bands / math.hypot(noise, HARMLESS_NOISE * level)
    return Exposure(light, bands / level, clarity, float(surround.std()) / level, grain)


def are_spoilt(exposures: Sequence[Exposure]) -> NDArray[np.bool_]:
    """Which taught frames lie so far under the rest that limits which passed them would pass anything."""
    light, contrast, clarity, structure, _ = map(np.array, zip(*exposures, strict=True))
    distinct = np.median(clarity, 0) >= MIN_CLARITY / SPOILT_SHARE
    levels = np.column_stack([light[:, 0], 1 - light[:, 1], structure, contrast[:, distinct]])
    spoilt = (levels < SPOILT_SHARE * np.quantile(levels, 0.1, axis=0, method="higher")).any(1)
    return np.asarray(spoilt & ~spoilt.all())


def learn_exposure_limits(exposures: Sequence[Exposure]) -> ExposureLimits:
    light, contrast, clarity, structure, grain = map(np.array, zip(*exposures, strict=True))
    judged = clarity.min(0) >= MIN_CLARITY
    return ExposureLimits(
        light=LightLimits.around(light[:, 0].min(), light[:, 1].max()),
        min_contrast=CONTRAST_MARGIN * _lowest_expected(contrast) * judged,
        min_clarity=CLARITY_MARGIN * _lowest_expected(clarity) * judged,
        min_structure=STRUCTURE_MARGIN * structure.min(),
        min_grain=GRAIN_MARGIN * float(_lowest_expected(grain)),
    )


def _lowest_expected(bands: Floats) -> Floats:
    """Over the first axis, which counts frames."""
    lowest: Floats = bands.min(0) * np.exp(-SPREAD_MARGIN * np.log(bands + 1e-9).std(0) / math.sqrt(len(bands)))
    return lowest
