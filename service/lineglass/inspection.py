"""Apply a recipe to an image. The commands, the live service and replay all come through here."""

import logging
import time
from typing import TYPE_CHECKING, Any

from lineglass.defects.findings import PartView
from lineglass.findings import Findings, failure
from lineglass.judgement import Judgement
from lineglass.recipe import LoadedRecipe
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image
from lineglass_drivers.reasons import Reason

if TYPE_CHECKING:
    from lineglass.defects.inspector import DefectInspector
    from lineglass.defects.tracking import BeltSettings
    from lineglass.hardness.inspector import HardnessInspector


class Inspector:
    """The inspectors that a recipe asks for, warmed up. Each is imported only if needed, to start sooner."""

    def __init__(self, loaded: LoadedRecipe) -> None:
        self._hardness: HardnessInspector | None = None
        self._defects: DefectInspector | None = None
        self._region = loaded.recipe.defects.region_of_interest if loaded.recipe.defects else None
        if loaded.recipe.hardness:
            from lineglass.hardness import inspector as hardness

            self._hardness = hardness.HardnessInspector(loaded.recipe.hardness)
            self._hardness.warm_up()
        if loaded.recipe.defects:
            from lineglass.defects import inspector as defects
            from lineglass.defects.model import parse_model

            if loaded.model is None:
                raise InputError("the defect inspector needs a model: make one with `lineglass teach`")
            self._defects = defects.DefectInspector(parse_model(loaded.model, "the model"), loaded.recipe.defects)
            self._defects.warm_up()

    def inspect(self, image: Image, source: str = "") -> Findings:
        """Inspect an image of one part. It is accepted only if every inspector accepts it."""
        started_s = time.perf_counter()
        judgements: list[Judgement] = []
        try:
            if self._hardness:
                judgements.append(self._hardness.inspect(image, source))
            if self._defects:
                judgements.append(self._defects.inspect(image))
        except Exception as error:
            return failed_inspection(source, error)
        fields: dict[str, Any] = {name: value for judgement in judgements for name, value in judgement}
        # Codes run from a bad part to a doubtful one, and a known fault says more than a doubt.
        worst = min(judgements, key=lambda judgement: (judgement.reason is Reason.OK, judgement.reason.code))
        fields.update(reason=worst.reason, detail=worst.detail)
        return Findings(source=source, elapsed_ms=round(1000 * (time.perf_counter() - started_s), 3), **fields)

    def inspect_belt(self, image: Image, belt: "BeltSettings") -> list[PartView]:
        """Inspect each part that a frame of a free-running belt shows."""
        if self._defects is None:
            raise InputError("a belt needs a [defects] table")
        if self._region:
            belt.check_line_within(self._region, (image.shape[1], image.shape[0]))
        return self._defects.inspect_parts(image)


def failed_inspection(source: str, error: Exception) -> Findings:
    """One image's error rejects that part, and must not stop the others."""
    if not isinstance(error, InputError):
        logging.getLogger(__name__).error("inspecting %s", source, exc_info=error)
    return failure(source, f"{source}: {str(error) or type(error).__name__}")
