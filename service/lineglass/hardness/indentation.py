"""What the measurer reports of one indentation, in pixels."""

from typing import Literal

from lineglass.judgement import Point, Record


class Indentation(Record):
    status: Literal["ok", "review"]
    reason: str | None = None
    """Why it needs review."""
    vertices: tuple[Point, Point, Point, Point]
    """In order round the outline."""
    diagonals_px: tuple[float, float]
    """From vertex 0 to 2, and from 1 to 3."""
    uncertainty_px: float
    """Half-width of the 95% interval of the mean diagonal."""
    confidence: float
    """From 0 to 1."""
    whole: bool = True
    """False where the frame cuts it."""
