"""What is in a frame before any defect is looked for: the parts, and where to search each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from lineglass.contours.evolution import Mask
from lineglass.defects.channels import describe_cells
from lineglass.defects.part import Belt, Blob, depth_inside, find_blobs
from lineglass.defects.stored import Floats, Stored
from lineglass.defects.view import Box, View, box_around, crop, make_view, reduction_for
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image

MIN_SIDE_PX = 16
MAX_REDUCTION = 64
CONTEXT_CELLS = 12
"""How much belt around a part its channels see."""
RIM_CELLS = 1.5
"""How far outside a part's hull a defect may lie."""


class Setup(Stored):
    """The camera and the belt, as taught."""

    colour: bool
    reduction: float = Field(ge=1, le=MAX_REDUCTION)
    belt: Belt | None

    def view(self, image: Image) -> View:
        """Check a frame and reduce it: on a belt as taught, otherwise further if it is larger than the taught ones."""
        if image.dtype not in (np.uint8, np.uint16) or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
            raise InputError(f"expected a grey or BGR image of uint8 or uint16, not {image.dtype} {image.shape}")
        if (image.shape[2:] == (3,)) != self.colour:
            taught, found = ("colour", "grey") if self.colour else ("grey", "colour")
            raise InputError(
                f"the image is {found}, but the model was taught on {taught} images; "
                f"set the camera to {taught}, or teach on {found} images"
            )
        needed = reduction_for(image)
        reduction = max(self.reduction, needed / 2 if self.belt else needed)
        if min(image.shape[:2]) < MIN_SIDE_PX * reduction:
            raise InputError(f"the image is only {image.shape[1]}x{image.shape[0]} pixels, too small to inspect")
        return make_view(image, reduction)

    def pieces_of_part(self, view: View, window: Box) -> list[Blob]:
        """The largest blob that reaches into `window`, and any others wholly in view, which may have broken off it."""
        blobs = find_blobs(view.cells, self.belt, view.all_cells) if self.belt else []
        start, stop = zip(*((side.start, side.stop) for side in window[::-1]), strict=True)
        blobs = [blob for blob in blobs if (blob.hull.min(0) < stop).all() and (blob.hull.max(0) >= start).all()]
        return blobs[:1] + [blob for blob in blobs[1:] if blob.whole]


@dataclass(frozen=True)
class Scene:
    """One part. The maps cover `box`, in cells of the view."""

    view: View
    box: Box
    depths: tuple[Floats, Floats]
    """Two distances to the background in cells: to the part's outline and hull, or to the frame's sides and ends."""
    allowed: Mask
    """The region of interest."""

    @cached_property
    def channels(self) -> Floats:
        return describe_cells(crop(self.view, self.box), self.depths)

    @cached_property
    def depth(self) -> Floats:
        return np.minimum(*self.depths)

    @cached_property
    def on_part(self) -> Mask:
        return self.depths[1] >= -RIM_CELLS

    @cached_property
    def searched(self) -> Mask:
        return self.on_part & self.allowed

    @property
    def origin(self) -> tuple[int, int]:
        return self.box[1].start, self.box[0].start


def make_scene(view: View, blobs: Sequence[Blob], window: Box) -> Scene:
    """The scene of the part that `blobs` make up; without any, of the whole frame. Only `window` is searched."""
    if blobs:
        points = np.concatenate([blob.hull for blob in blobs])
        box = box_around(points, CONTEXT_CELLS, view.cells.shape)
        origin, shape = np.array([box[1].start, box[0].start], np.int32), view.cells[box].shape
        outlines, hulls = [blob.outline - origin for blob in blobs], [blob.hull - origin for blob in blobs]
        depths = depth_inside(outlines, shape), depth_inside(hulls, shape)
    else:
        box = view.all_cells
        columns, rows = np.meshgrid(*(np.arange(count, dtype=np.float32) for count in view.cells.shape[1::-1]))
        depths = np.minimum(columns, columns[:, ::-1]), np.minimum(rows, rows[::-1])
    allowed = np.zeros(view.cells.shape[:2], np.bool_)
    allowed[window] = True
    return Scene(view, box, depths, allowed[box])
