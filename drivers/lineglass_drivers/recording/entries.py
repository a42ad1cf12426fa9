"""What reading a recording yields."""

from dataclasses import dataclass
from pathlib import Path

from lineglass_drivers.frame import Frame, Unreadable


@dataclass(frozen=True)
class RecordedRecipe:
    """The recipe in force from here on."""

    recipe_json: str
    model: bytes | None


@dataclass(frozen=True)
class RecordedFrame:
    number: int
    source: str
    frame: Frame | Unreadable | None
    """None if pixels were skipped. A frame's `recorded_s` is always set."""


@dataclass(frozen=True)
class RecordedTrigger:
    part_id: int
    at_s: float
    """On the same clock as the recorded frames' `taken_s`."""


@dataclass(frozen=True)
class RecordedResult:
    result_json: str


@dataclass(frozen=True)
class RecordedGap:
    """Entries that happened and could not be recorded."""

    what: str
    count: int


@dataclass(frozen=True)
class Cut:
    """The file stops here without its ending, or is damaged from here on. All entries before are sound."""

    path: Path
    offset: int

    def __str__(self) -> str:
        return f"{self.path}: cut off or damaged at byte {self.offset:,}; what comes before was read"


Entry = RecordedRecipe | RecordedFrame | RecordedTrigger | RecordedResult | RecordedGap | Cut
