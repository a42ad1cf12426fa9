"""The `[defects]` table of a station file."""

from typing import Self

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from lineglass_drivers.settings import Settings, SettingsPath

DEFAULT_ROUNDS = 3
MAX_ROUNDS = 5


class DefectRecipe(Settings):
    """How to apply a taught model."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    model: SettingsPath | None = None
    """The file that `lineglass teach` wrote."""
    rounds: int = Field(DEFAULT_ROUNDS, ge=1, le=MAX_ROUNDS)
    """How often an unsure region may be segmented. With 1, the first round has to decide."""
    mm_per_px: PositiveFloat | None = None
    """The scale. With it, regions carry their area in mm²."""
    region_of_interest: tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt] | None = None
    """[x, y, width, height] in pixels. Only it is searched; a free-running part is whole once it is all inside."""
    min_area_px: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """By defect class: a smaller defect is reported, but does not count against the part."""
    min_area_mm2: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """The same in mm², which needs `mm_per_px`."""

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.min_area_mm2 and self.mm_per_px is None:
            raise ValueError("min_area_mm2 needs mm_per_px")
        if twice := sorted(self.min_area_px.keys() & self.min_area_mm2.keys()):
            raise ValueError(f"{twice[0]!r} has a minimum in both min_area_px and min_area_mm2: keep one")
        return self

    def smallest_areas_px(self) -> dict[str, float]:
        """Both tables of minimum sizes as one, in pixels."""
        pixel_mm2 = (self.mm_per_px or 1) ** 2
        return self.min_area_px | {label: area / pixel_mm2 for label, area in self.min_area_mm2.items()}
