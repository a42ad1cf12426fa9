"""Refuse frames in which a defect could not be seen: black, saturated, defocused or empty ones."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.defects.stored import Stored
from lineglass.defects.view import Box, View, in_pixels, to_grey
from lineglass.judgement import Judgement
from lineglass_drivers.reasons import Reason

WHITE = 0.98
BRIGHTNESS_MARGIN = 0.5
SATURATION_MARGIN = 0.15
SHARPNESS_MARGIN = 0.7
CLEAN_SHARPNESS_MARGIN = 0.6
STRUCTURE_MARGIN = 0.4
"""Each limit lies this far beyond the worst taught frame."""
BEND = np.array([1, -2, 1], np.float32) / np.float32(np.sqrt(6))
"""Applied along both axes, it keeps the power of white noise and removes shading, edges and streaks."""
NOISE_IN_DETAIL = 0.43
"""The power of white noise that `_power_of_detail` lets through, 13/32, and a little for the estimate's error."""


class Exposure(NamedTuple):
    brightness: float
    saturation: float
    """The share of white pixels."""
    sharpness: float
    """Fine detail over detail of four times the size."""
    clean_sharpness: float
    """The same less what sensor noise accounts for, which stays sharp on a defocused frame."""
    structure: float
    """Contrast at the scale of several cells, over the brightness. Sensor noise has next to none."""


class LightLimits(Stored):
    min_brightness: float
    max_saturation: float

    @classmethod
    def around(cls, brightness: float, saturation: float) -> Self:
        """Limits beyond the lowest taught brightness and the highest taught share of white."""
        most_white = saturation + SATURATION_MARGIN * (1 - saturation)
        return cls(min_brightness=BRIGHTNESS_MARGIN * brightness, max_saturation=most_white)

    def fault(self, exposure: Exposure) -> Judgement | None:
        if exposure.brightness < self.min_brightness:
            return Judgement(reason=Reason.BAD_IMAGE, detail="the frame is black or far darker than any taught")
        if exposure.saturation > self.max_saturation:
            return Judgement(reason=Reason.BAD_IMAGE, detail=f"the frame is {exposure.saturation:.0%} saturated")
        return None


class ExposureLimits(Stored):
    light: LightLimits
    min_sharpness: float
    min_clean_sharpness: float
    min_structure: float

    def fault(self, exposure: Exposure) -> Judgement | None:
        if fault := self.light.fault(exposure):
            return fault
        if exposure.structure < self.min_structure:
            return Judgement(reason=Reason.NO_PART, detail="the frame is blank where a part is due")
        if exposure.sharpness < self.min_sharpness or exposure.clean_sharpness < self.min_clean_sharpness:
            return Judgement(reason=Reason.BAD_IMAGE, detail="the frame is out of focus or blurred by motion")
        return None


def measure_exposure(view: View, window: Box) -> Exposure:
    grey = view.grey[in_pixels(window)]
    coarse = to_grey(view.cells[window])
    brightness = float(coarse.mean())
    structure = float(cv2.blur(coarse, (7, 7)).std()) / (brightness + 1e-3)
    fine, broad = _power_of_detail(grey), _power_of_detail(coarse) + 1e-12
    noise = NOISE_IN_DETAIL * _power(cv2.sepFilter2D(grey, -1, BEND, BEND))
    sharpness, clean_sharpness = math.sqrt(fine / broad), math.sqrt(max(fine - noise, 0) / broad)
    return Exposure(brightness, float(np.mean(grey[::2, ::2] >= WHITE)), sharpness, clean_sharpness, structure)


def _power_of_detail(grey: NDArray[Any]) -> float:
    return _power(cv2.Laplacian(cv2.GaussianBlur(grey, (3, 3), 0), cv2.CV_32F))


def _power(plane: NDArray[Any]) -> float:
    return cv2.norm(plane, cv2.NORM_L2SQR) / plane.size


def learn_exposure_limits(exposures: Sequence[Exposure]) -> ExposureLimits:
    lowest, highest = Exposure(*np.min(exposures, 0)), Exposure(*np.max(exposures, 0))
    return ExposureLimits(
        light=LightLimits.around(lowest.brightness, highest.saturation),
        min_sharpness=SHARPNESS_MARGIN * lowest.sharpness,
        min_clean_sharpness=CLEAN_SHARPNESS_MARGIN * lowest.clean_sharpness,
        min_structure=STRUCTURE_MARGIN * lowest.structure,
    )
