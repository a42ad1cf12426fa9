"""The rules that reject a part whatever its regions say: a bad frame, no part, or a part unlike the taught ones."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from lineglass.defects.channels import HUES
from lineglass.defects.exposure import Exposure, ExposureLimits, are_spoilt, learn_exposure_limits, measure_exposure
from lineglass.defects.findings import DefectFindings
from lineglass.defects.part import Blob
from lineglass.defects.recursion import MAX_SCORE
from lineglass.defects.scene import Scene
from lineglass.defects.stored import Floats, Stored, StoredArray
from lineglass.judgement import Judgement
from lineglass_drivers.reasons import Reason

OUTLINE_MARGIN = 1.25
"""How far a measure of an outline may lie beyond the taught extremes, in standard deviations."""
OUTLINE_NOISE = 0.03
SURFACE_MARGIN = 2.0
"""How many times as far from the mean as the oddest taught part a surface may lie."""
SURFACE_NOISE = 0.05

NO_PART = Judgement(reason=Reason.NO_PART, detail="no part is on the belt")
ODD_OUTLINE = Judgement(
    reason=Reason.UNSURE,
    detail="the outline is unlike any taught part's: parts touch, or this one is broken or not wholly in view",
)
ODD_SURFACE = Judgement(
    reason=Reason.UNSURE, detail="the part is unlike any taught: another product, or the light or camera has changed"
)


class Appearance(NamedTuple):
    """A part as a whole."""

    exposure: Exposure
    surface: Floats
    """The mean of each channel."""
    outline: Floats
    """Empty where the part fills the frame."""


def appearance_of(scene: Scene, blobs: Sequence[Blob]) -> Appearance:
    part = scene.on_part
    surface = scene.channels.reshape(len(scene.channels), -1) @ part.astype(np.float32).ravel()
    outline = np.array(blobs[0].shape if blobs else (), np.float32)
    exposure = measure_exposure(scene.view, scene.box, part)
    return Appearance(exposure, surface / max(int(part.sum()), 1), outline)


class Screen(Stored):
    exposure: ExposureLimits
    outline_low: StoredArray
    outline_high: StoredArray
    surface_mean: StoredArray
    surface_gain: StoredArray
    """Scaled so that the limit is a root mean square of 1."""

    def fault(self, part: Appearance) -> Judgement | None:
        """Why the part cannot be accepted, if there is a reason."""
        if fault := self.exposure.fault(part.exposure):
            return fault
        if ((part.outline < self.outline_low) | (part.outline > self.outline_high)).any():
            return ODD_OUTLINE
        return ODD_SURFACE if np.mean(((part.surface - self.surface_mean) * self.surface_gain) ** 2) > 1 else None


def learn_screen(good: Sequence[Appearance]) -> Screen:
    """Limits that these good parts pass with room to spare, but for any whose frame is spoilt."""
    good = list(compress(good, ~are_spoilt([part.exposure for part in good])))
    outlines, surfaces = np.array([part.outline for part in good]), np.array([part.surface for part in good])
    # Few parts understate the range of the next ones.
    caution = 1 + 10 / len(good)
    margin = OUTLINE_MARGIN * caution * (outlines.std(0) + OUTLINE_NOISE)
    mean, gain = surfaces.mean(0), 1 / (surfaces.std(0) + SURFACE_NOISE)
    deviations = np.abs(surfaces - mean) * gain
    scales = np.full_like(gain, 1 / max(np.sqrt(np.mean(deviations**2, 1).max()), 1.0))
    # A part that is stained all over differs in nothing but its hue, so each hue can reach the limit alone.
    scales[HUES] = np.sqrt(len(gain)) / np.maximum(deviations[:, HUES].max(0), 1.0)
    return Screen(
        exposure=learn_exposure_limits([part.exposure for part in good]),
        outline_low=outlines.min(0) - margin,
        outline_high=outlines.max(0) + margin,
        surface_mean=mean,
        surface_gain=gain * scales / (SURFACE_MARGIN * caution),
    )


def refusal(fault: Judgement) -> DefectFindings:
    """The findings on a frame with nothing to search."""
    return DefectFindings(reason=fault.reason, detail=fault.detail, score=MAX_SCORE, regions=[])


def overrule(findings: DefectFindings, fault: Judgement | None) -> DefectFindings:
    """Reject for `fault`. A defect found on an odd part stays the reason, since it says more."""
    if fault is None or (fault.reason is Reason.UNSURE and findings.reason is Reason.DEFECT):
        return findings
    score = max(findings.score, 0.0)
    return findings.model_copy(update={"reason": fault.reason, "detail": fault.detail, "score": score})
