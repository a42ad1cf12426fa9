"""Inspect a frame for defects: part, candidates, snake, PNN, and another round where that is unsure."""

from collections.abc import Sequence

import numpy as np

from lineglass.defects.candidates import find_seeds, rate_cells
from lineglass.defects.exposure import measure_exposure
from lineglass.defects.findings import DefectFindings, PartView
from lineglass.defects.model import Model
from lineglass.defects.part import Blob, find_blobs
from lineglass.defects.recipe import DefectRecipe
from lineglass.defects.recursion import SeededCandidate, conclude, resolve
from lineglass.defects.scene import make_scene
from lineglass.defects.screening import overrule, refusal, screen_part
from lineglass.defects.view import Box, View, rescale
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image


class DefectInspector:
    """A pure function of the image: it keeps no state between frames, and may be shared between threads."""

    def __init__(self, model: Model, recipe: DefectRecipe = DefectRecipe()) -> None:  # noqa: B008 (frozen)
        if unknown := sorted(recipe.smallest_areas_px().keys() - set(model.kinds)):
            raise InputError(
                f"a minimum size is set for {unknown[0]!r}, but the model's defects are {', '.join(model.kinds)}"
            )
        self.model = model
        self.recipe = recipe

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first part is as quick as the rest."""
        shape = (int(64 * self.model.setup.reduction),) * 2 + ((3,) if self.model.colour else ())
        view = self.model.setup.view(np.random.default_rng(0).integers(0, 256, shape, np.uint8))
        self._search(view, [], view.all_cells)

    def inspect(self, image: Image) -> DefectFindings:
        """Judge a frame that shows one part."""
        view = self.model.setup.view(image)
        window = self._window(view)
        return self._judge(view, self.model.setup.pieces_of_part(view, window), window)

    def inspect_parts(self, image: Image) -> list[PartView]:
        """Judge each separate part on a belt, largest first. A black or saturated frame raises `InputError`."""
        belt = self.model.setup.belt
        if belt is None:
            raise InputError(
                "this model's parts fill the frame, so they cannot be followed along a belt; "
                "use triggered mode, or teach on pictures that show belt all round the part"
            )
        view = self.model.setup.view(image)
        window = self._window(view)
        if fault := self.model.limits.light_fault(measure_exposure(view, window)):
            raise InputError(fault.detail)
        return [
            PartView(
                **dict(self._judge(view, [blob], window)),
                outline=rescale(blob.outline, view.cell_px).round(1).tolist(),
                centre=rescale(np.array(blob.centre), view.cell_px).round(1).tolist(),
                area_px=round(blob.area * view.cell_px**2, 1),
                whole=blob.whole,
            )
            for blob in find_blobs(view.cells, belt, window)
        ]

    def _judge(self, view: View, blobs: Sequence[Blob], window: Box) -> DefectFindings:
        fault = screen_part(measure_exposure(view, view.all_cells), blobs, self.model.limits, self.model.setup.belt)
        if fault and self.model.setup.belt and not blobs:
            return refusal(fault)
        return overrule(self._search(view, blobs, window), fault)

    def _search(self, view: View, blobs: Sequence[Blob], window: Box) -> DefectFindings:
        scene = make_scene(view, blobs, window)
        saliency = rate_cells(scene, self.model.networks)
        opinions = []
        for seed in find_seeds(saliency):
            opinions += resolve(SeededCandidate(scene, saliency, seed), self.model.classifier, self.recipe.rounds)
        return conclude(opinions, self.recipe)

    def _window(self, view: View) -> Box:
        """The region of interest in cells."""
        if self.recipe.region_of_interest is None:
            return view.all_cells
        x, y, width, height = self.recipe.region_of_interest
        rows, columns = view.image.shape[:2]
        if x + width > columns or y + height > rows:
            raise InputError(f"region_of_interest {[x, y, width, height]} reaches outside the {columns}x{rows} image")
        down, across = (
            slice(min(int(start / view.cell_px), cells - 1), min(int((start + size - 1) / view.cell_px) + 1, cells))
            for start, size, cells in zip((y, x), (height, width), view.cells.shape, strict=False)
        )
        return down, across
