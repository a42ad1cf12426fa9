"""Refuse frames in which a defect could not be seen: black, saturated, defocused or empty ones."""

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
STRUCTURE_MARGIN = 0.4
"""Each limit lies this far beyond the worst taught frame."""


class Exposure(NamedTuple):
    brightness: float
    saturation: float
    """The share of white pixels."""
    sharpness: float
    """Fine detail over detail of four times the size."""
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
    min_structure: float

    def fault(self, exposure: Exposure) -> Judgement | None:
        if fault := self.light.fault(exposure):
            return fault
        if exposure.structure < self.min_structure:
            return Judgement(reason=Reason.NO_PART, detail="the frame is blank where a part is due")
        if exposure.sharpness < self.min_sharpness:
            return Judgement(reason=Reason.BAD_IMAGE, detail="the frame is out of focus or blurred by motion")
        return None


def measure_exposure(view: View, window: Box) -> Exposure:
    grey = view.grey[in_pixels(window)]
    coarse = to_grey(view.cells[window])
    brightness = float(coarse.mean())
    structure = float(cv2.blur(coarse, (7, 7)).std()) / (brightness + 1e-3)
    sharpness = _detail(grey) / (_detail(coarse) + 1e-6)
    return Exposure(brightness, float(np.mean(grey[::2, ::2] >= WHITE)), sharpness, structure)


def _detail(grey: NDArray[Any]) -> float:
    return float(cv2.norm(cv2.Laplacian(cv2.GaussianBlur(grey, (3, 3), 0), cv2.CV_32F)) / np.sqrt(grey.size))


def learn_exposure_limits(exposures: Sequence[Exposure]) -> ExposureLimits:
    lowest, highest = Exposure(*np.min(exposures, 0)), Exposure(*np.max(exposures, 0))
    return ExposureLimits(
        light=LightLimits.around(lowest.brightness, highest.saturation),
        min_sharpness=SHARPNESS_MARGIN * lowest.sharpness,
        min_structure=STRUCTURE_MARGIN * lowest.structure,
    )
