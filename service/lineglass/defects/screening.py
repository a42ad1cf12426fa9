"""The rules that reject a part whatever its regions say: a bad frame, no part, or an outline unlike one part's."""

from collections.abc import Sequence

from lineglass.defects.exposure import Exposure, ExposureLimits
from lineglass.defects.findings import DefectFindings
from lineglass.defects.part import Belt, Blob
from lineglass.defects.recursion import MAX_SCORE
from lineglass.judgement import Judgement
from lineglass_drivers.reasons import Reason


def screen_part(
    exposure: Exposure, blobs: Sequence[Blob], limits: ExposureLimits, belt: Belt | None
) -> Judgement | None:
    """Why the part cannot be accepted, if there is a reason."""
    if belt and not blobs:
        return limits.light_fault(exposure) or Judgement(reason=Reason.NO_PART, detail="no part is on the belt")
    if fault := limits.fault(exposure):
        return fault
    if belt and not belt.explains(blobs[0]):
        detail = "the outline is unlike any taught part's: parts touch, or this one is broken or not wholly in view"
        return Judgement(reason=Reason.UNSURE, detail=detail)
    return None


def refusal(fault: Judgement) -> DefectFindings:
    return DefectFindings(reason=fault.reason, detail=fault.detail, score=MAX_SCORE, regions=[])


def overrule(findings: DefectFindings, fault: Judgement | None) -> DefectFindings:
    """Reject for `fault`. A defect found on an odd outline stays the reason, since it says more."""
    if fault is None or (fault.reason is Reason.UNSURE and findings.reason is Reason.DEFECT):
        return findings
    return findings.model_copy(update={"reason": fault.reason, "detail": fault.detail, "score": max(findings.score, 0)})
