"""Rate a candidate's surroundings again, magnified and mirrored, so that other cells and scales describe it."""

from typing import Any

import cv2
import numpy as np

from lineglass.defects.candidates import DEFECT, Rater, Seed
from lineglass.defects.channels import describe_cells
from lineglass.defects.scene import Scene
from lineglass.defects.stored import Floats
from lineglass.defects.view import CELL, box_around, make_view, shrink

LOOKS = ((1.45, -1), (1.2, 0), (0.85, 1), (1.6, 0))
"""For each round after the first: the zoom, and the mirroring as `cv2.flip` takes it."""
REACH_CELLS = 16
SHORTLISTS = (150, 1)


def look_closer(scene: Scene, saliency: Floats, seed: Seed, rater: Rater, attempt: int) -> Floats:
    """A copy of `saliency` in which the cells around the seed's peak are rated afresh."""
    (zoom, mirror), view = LOOKS[attempt], scene.view
    box = box_around(np.array([seed.place]), REACH_CELLS, saliency.shape)
    rows, columns = (
        slice(round((outer.start + side.start) * view.cell_px), round((outer.start + side.stop) * view.cell_px))
        for outer, side in zip(scene.box, box, strict=True)
    )
    before = saliency[box]
    size = round(before.shape[1] * zoom), round(before.shape[0] * zoom)
    cutting = shrink(view.image[rows, columns], 2 ** max(0, int(np.log2(view.reduction / zoom))))
    close = make_view(cv2.flip(cv2.resize(cutting, (size[0] * CELL, size[1] * CELL)), mirror), 1)
    depths: Any = [cv2.flip(cv2.resize(depth[box], size), mirror) * zoom for depth in scene.depths]
    after = cv2.flip(rater.rate(describe_cells(close, depths), SHORTLISTS)[DEFECT], mirror)
    renewed = saliency.copy()
    renewed[box] = np.where(scene.searched[box], cv2.resize(after, before.shape[::-1]), before)
    return renewed
