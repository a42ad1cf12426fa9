"""What inspecting one image gives, from either inspector or both."""

from lineglass.defects.findings import Region
from lineglass.hardness.conditions import Conditions
from lineglass.hardness.reading import Reading
from lineglass.judgement import Judgement, Text
from lineglass_drivers.reasons import Reason


class Findings(Judgement):
    source: Text
    """The image's path, or the camera's name and frame id."""
    elapsed_ms: float | None = None
    """All compute on the decoded image."""
    error: Text | None = None
    """Why the image could not be read or inspected."""
    indentations: list[Reading] | None = None
    """The one under test first."""
    conditions: Conditions | None = None
    """The scale and load behind their HV, or why there are none."""
    score: float | None = None
    """Higher is more defective."""
    regions: list[Region] | None = None
    """Most defective first."""

    @property
    def hv(self) -> float | None:
        """Of the indentation under test, unless it needs review."""
        return self.indentations[0].hv if self.indentations and self.indentations[0].status == "ok" else None

    def as_json(self) -> str:
        return self.model_dump_json(exclude_none=True)


def failure(source: str, error: str) -> Findings:
    """The findings on an image that could not be read or inspected."""
    return Findings(source=source, reason=Reason.FAILED, detail=error, error=error)
