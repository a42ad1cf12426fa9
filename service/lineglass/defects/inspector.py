"""Inspect a frame for defects: part, candidates, snake, PNN, and another round where that is unsure."""

from collections.abc import Sequence

import numpy as np

from lineglass.defects.exposure import measure_light
from lineglass.defects.findings import DefectFindings, PartView
from lineglass.defects.model import Model
from lineglass.defects.part import Blob, find_blobs
from lineglass.defects.recipe import DefectRecipe
from lineglass.defects.scene import Scene, make_scene
from lineglass.defects.screening import NO_PART, appearance_of, overrule, refusal
from lineglass.defects.search import search, survey
from lineglass.defects.view import Box, View, rescale
from lineglass.threads import one_blas_thread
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
        self._search(make_scene(view, [], view.all_cells))

    @one_blas_thread()
    def inspect(self, image: Image) -> DefectFindings:
        """Judge a frame that shows one part."""
        view = self.model.setup.view(image)
        window = self._window(view)
        blobs = self.model.setup.pieces_of_part(view, window)
        if (belt := self.model.setup.belt) and not blobs:
            return refusal(belt.light.fault(measure_light(view, window)) or NO_PART)
        return self._judge(view, blobs, window)

    @one_blas_thread()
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
        if fault := belt.light.fault(measure_light(view, window)):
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
        scene = make_scene(view, blobs, window)
        return overrule(self._search(scene), self.model.screen.fault(appearance_of(scene, blobs)))

    def _search(self, scene: Scene) -> DefectFindings:
        candidates, strangers = survey(scene, self.model.rater, self.model.backbone, self.model.max_strangeness)
        return search(candidates, strangers, self.model.classifier, self.recipe)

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
