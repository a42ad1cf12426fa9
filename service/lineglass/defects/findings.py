"""What the defect inspector reports."""

from lineglass.judgement import Judgement, Point, Record


class Region(Record):
    label: str
    defect: bool
    """Whether it counts against the part."""
    confidence: float
    """The winning probability minus the runner-up's."""
    round: int
    """The round of segmentation that decided it, from 1."""
    outline: list[Point]
    area_px: float
    area_mm2: float | None = None


class DefectFindings(Judgement):
    score: float
    """Higher is more defective."""
    regions: list[Region]
    """Most defective first."""


class PartView(DefectFindings):
    """One part as one frame of a free-running belt shows it."""

    outline: list[Point]
    centre: Point
    area_px: float
    whole: bool
    """False where the frame or the region of interest cuts it."""
