"""An image to learn from, with the truth about each of its pixels and cells."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.defects.part import Blob
from lineglass.defects.scene import Scene, Setup, make_scene
from lineglass.defects.view import View, make_view, shrink

GUARD_CELLS = 2
"""Cells this near to a mask are neither defect nor sound."""


@dataclass(frozen=True)
class Picture:
    """A taught image, or a variation of one."""

    view: View
    truth: NDArray[np.uint8]
    """The size of `view.image`: 0, or 1 more than the index of the kind of defect."""
    setup: Setup

    @cached_property
    def blobs(self) -> list[Blob]:
        return self.setup.pieces_of_part(self.view, self.view.all_cells)

    @property
    def shows_part(self) -> bool:
        return bool(self.blobs) or self.setup.belt is None

    @cached_property
    def scene(self) -> Scene:
        return make_scene(self.view, self.blobs, self.view.all_cells)

    @cached_property
    def cover(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The flat indices of the cells on a defect, and of the sound ones."""
        scene, view = self.scene, self.view
        if not self.truth.any():
            return np.array([], np.intp), np.flatnonzero(scene.searched)
        rows, columns = shrink(self.truth, view.reduction).shape
        marked = np.minimum(shrink_truth(self.truth, (rows, columns)), 1) * np.uint8(255)
        cover = make_view(marked, 1).cells[scene.box][..., 0]
        most_near = cv2.dilate(cover, np.ones((2 * GUARD_CELLS + 1,) * 2, np.uint8))
        return np.flatnonzero(scene.searched & (cover > 0.4 * most_near)), np.flatnonzero(
            scene.searched & (most_near == 0)
        )


def shrink_truth(truth: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Resize a map of labels without losing a hairline."""
    if not truth.any():
        return np.zeros(shape[:2], np.uint8)
    reach = math.ceil(truth.shape[0] / shape[0] - 0.25)
    thick = cv2.dilate(truth, np.ones((reach, reach), np.uint8)) if reach > 1 else truth
    return cv2.resize(thick, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
