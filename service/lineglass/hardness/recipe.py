"""The `[hardness]` table: where scale and load come from, and what makes a part good."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PositiveFloat, field_validator, model_validator

from lineglass.hardness.calibration import (
    Calibration,
    ImageSize,
    ReferenceBlock,
    Scale,
    UmPerPx,
    objective_key,
    read_calibrations,
)
from lineglass.hardness.conditions import (
    Conditions,
    ImageEntry,
    Material,
    check_name_pattern,
    entry_from_name,
    file_key,
    look_up,
    read_image_list,
)
from lineglass.hardness.loads import LoadText
from lineglass.hardness.reading import HardnessFindings, Reading
from lineglass.hardness.rules import RuleName
from lineglass.validation import validated
from lineglass_drivers.errors import InputError
from lineglass_drivers.reasons import Reason
from lineglass_drivers.settings import Settings, SettingsPath


class HardnessRecipe(Settings):
    um_per_px: UmPerPx | None = None
    """The scale of every image, for a microscope with one objective and no stored calibration."""
    calibration_file: SettingsPath | None = None
    """The objectives' calibrations, as `lineglass calibrate` stores them."""
    objectives: dict[str, Calibration] = Field(default_factory=dict)
    """Calibrations given here, by objective."""
    objective: str | None = None
    """The objective in use, where neither the image's name nor the list tells it."""
    load: LoadText | None = None
    """The load in use, where neither the image's name nor the list tells it: HV0.2, HV 10, 500 gf, 9.807 N."""
    name_pattern: Annotated[str, AfterValidator(check_name_pattern)] | None = None
    """Where file names hold the objective or load, such as "*_{objective}_{load}"."""
    image_list: SettingsPath | None = None
    """A CSV file with a `file` column, and any of `objective`, `load` and `edge_distance_mm`."""
    images: dict[str, ImageEntry] = Field(default_factory=dict)
    """The same list given here, by file name."""
    dwell_s: PositiveFloat | None = None
    """How long the load is held. It shows in the designation when outside 10 to 15 s."""
    material: Material = "steel"
    """Sets the least spacing and edge distance: "steel" (also copper) or "light_metal" (also lead and tin)."""
    min_hv: PositiveFloat | None = None
    """A softer part is rejected."""
    max_hv: PositiveFloat | None = None
    """A harder part is rejected."""
    guard_band: bool = False
    """Also reject, as unsure, a reading whose uncertainty reaches past a limit."""
    reject_on: tuple[RuleName, ...] = ()
    """The rules that reject a part when they fail. The others are only reported."""
    reference_block: ReferenceBlock | None = None
    """The block and limits for `lineglass block-check`."""

    @field_validator("images")
    @classmethod
    def _key_by_file(cls, images: dict[str, ImageEntry]) -> dict[str, ImageEntry]:
        return {file_key(name): entry for name, entry in images.items()}

    @model_validator(mode="after")
    def _check_agreement(self) -> Self:
        calibrated = self.calibration_file or self.objectives
        names_objective = self.objective or "{objective}" in (self.name_pattern or "")
        if self.um_per_px and (calibrated or names_objective):
            raise InputError("give either um_per_px or calibrated objectives, not both")
        if names_objective and not calibrated:
            raise InputError("an objective needs its calibration: give calibration_file (see `lineglass calibrate`)")
        if sum(map(bool, (self.name_pattern, self.image_list, self.images))) > 1:
            raise InputError("give only one of name_pattern, image_list and images")
        if self.min_hv and self.max_hv and self.min_hv >= self.max_hv:
            raise InputError(f"min_hv ({self.min_hv:g}) must be below max_hv ({self.max_hv:g})")
        return self

    @property
    def has_limits(self) -> bool:
        return self.min_hv is not None or self.max_hv is not None

    def resolved(self) -> Self:
        """An equivalent recipe that holds the contents of its files, and so needs none."""
        stored = read_calibrations(self.calibration_file) if self.calibration_file else {}
        objectives = [*stored.items(), *self.objectives.items()]
        if len({objective_key(name) for name, _ in objectives}) < len(objectives):
            raise InputError(f"an objective is calibrated twice among {', '.join(name for name, _ in objectives)}")
        images = read_image_list(self.image_list) if self.image_list else self.images
        recipe = self.model_copy(
            update={"calibration_file": None, "objectives": dict(objectives), "image_list": None, "images": images}
        )
        if self.objective:
            recipe._calibration(self.objective)
        return recipe

    def varies_by_image(self, field: str) -> bool:
        """Whether names or the list tell each image's `objective` or `load`. Call it on a resolved recipe."""
        return f"{{{field}}}" in (self.name_pattern or "") or any(getattr(one, field) for one in self.images.values())

    def for_image(self, source: str, typed: ImageEntry, um_per_px: float | None = None) -> Self:
        """The recipe for one image whose objective, scale or load an operator gave. Call it on a resolved recipe.

        What is not given still comes from the image's name or the list, and is unknown where they fail to tell it.
        """
        try:
            entry, unknown = self._entry(source), set()
        except InputError:
            entry = ImageEntry()
            unknown = {field for field in ("objective", "load") if self.varies_by_image(field)}
        fields = dict(self) | dict.fromkeys(("name_pattern", *unknown))
        fields |= entry.model_dump(include={"objective", "load"}, exclude_none=True)
        edge = ImageEntry(edge_distance_mm=entry.edge_distance_mm)
        fields["images"] = {} if edge.edge_distance_mm is None else {source: edge}
        if um_per_px:
            fields |= {"um_per_px": um_per_px, "objective": None, "objectives": {}}
        return validated(type(self), fields | typed.model_dump(exclude_none=True)).resolved()

    def conditions(self, source: str, image_size: ImageSize) -> Conditions:
        """The scale and load of one image, or the problem that leaves it without. Call it on a resolved recipe."""
        known = Conditions(image_size=image_size, dwell_s=self.dwell_s, material=self.material)
        try:
            entry = self._entry(source)
            load = entry.load or self.load
            known = known.model_copy(update={"load": load, "edge_distance_mm": entry.edge_distance_mm})
            known = known.model_copy(update=self._scale_fields(entry.objective or self.objective, image_size))
            return known if load else known.model_copy(update={"problem": "no load is given"})
        except InputError as error:
            return known.model_copy(update={"problem": str(error)})

    def judge(self, readings: Sequence[Reading], conditions: Conditions) -> HardnessFindings:
        """Give the verdict on an image's readings, the first of which is the one under test."""
        reason, detail = self._reason(readings[0], conditions) if readings else (Reason.NO_PART, "no indentation found")
        return HardnessFindings(reason=reason, detail=detail, indentations=list(readings), conditions=conditions)

    def _entry(self, source: str) -> ImageEntry:
        if self.name_pattern:
            return entry_from_name(self.name_pattern, source, self.objectives)
        entry = look_up(self.images, source) if self.images else ImageEntry()
        if entry is None:
            raise InputError("this file is not on the image list")
        return entry

    def _calibration(self, objective: str) -> tuple[str, Calibration]:
        for name, calibration in self.objectives.items():
            if objective_key(name) == objective_key(objective):
                return name, calibration
        raise InputError(
            f"objective {objective!r} has no calibration (calibrated: {', '.join(self.objectives) or 'none'})"
        )

    def _scale_fields(self, objective: str | None, image_size: ImageSize) -> dict[str, object]:
        if not objective:
            if self.um_per_px:
                return {"scale": Scale.square(self.um_per_px)}
            raise InputError("no objective is given" if self.objectives else "no scale is given")
        name, calibration = self._calibration(objective)
        if calibration.image_size != image_size:
            sizes = ["{}x{}".format(*size) for size in (calibration.image_size, image_size)]
            raise InputError(f"objective {name!r} was calibrated on {sizes[0]} images, and this one is {sizes[1]}")
        scale = Scale(**calibration.model_dump(include=set(Scale.model_fields)))
        return {"scale": scale, "calibration": name, "calibration_date": calibration.date}

    def _reason(self, reading: Reading, conditions: Conditions) -> tuple[Reason, str]:
        if reading.status != "ok" or not reading.whole:
            return Reason.UNSURE, f"needs review: {reading.reason or 'cut off'}"
        if reading.hv is None:
            return Reason.NO_HV, f"no HV: {conditions.problem or 'the scale or load is unknown'}"
        # Rounding must not make a reading look equal to the limit that it breaks.
        close = any(limit and abs(reading.hv - limit) < 1 for limit in (self.min_hv, self.max_hv))
        stated = f"{reading.hv:g} {reading.load}" if close else reading.designation
        if self.min_hv and reading.hv < self.min_hv:
            return Reason.OUT_OF_TOLERANCE, f"{stated} is below the limit of {self.min_hv:g}"
        if self.max_hv and reading.hv > self.max_hv:
            return Reason.OUT_OF_TOLERANCE, f"{stated} is above the limit of {self.max_hv:g}"
        if broken := [check.detail for check in reading.failed_rules if check.rule in self.reject_on]:
            return Reason.RULE_FAILED, "; ".join(broken)
        for limit in (self.min_hv, self.max_hv):
            if self.guard_band and limit and abs(reading.hv - limit) < (reading.hv_uncertainty or 0):
                return Reason.UNSURE, f"{stated} ± {reading.hv_uncertainty:g} reaches past the limit of {limit:g}"
        return Reason.OK, f"{reading.designation}" + (" is within limits" if self.has_limits else "; no limits are set")
