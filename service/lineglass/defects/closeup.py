"""Rate a candidate's surroundings again, magnified, so that finer cells describe it."""

import cv2
import numpy as np

from lineglass.defects.candidates import DEFECT, Rater, Seed
from lineglass.defects.channels import describe_closer
from lineglass.defects.scene import Scene
from lineglass.defects.stored import Floats
from lineglass.defects.view import CELL, box_around, make_view, shrink

ZOOMS = (1.7, 1.3, 2.0, 0.85)
"""For each round after the first."""
REACH_CELLS = 12
SHORTLISTS = (150, 1)


def look_closer(scene: Scene, saliency: Floats, seed: Seed, rater: Rater, attempt: int) -> Floats:
    """A copy of `saliency` in which the cells around the seed's peak are rated afresh."""
    zoom, view = ZOOMS[attempt], scene.view
    box = box_around(np.array([seed.place]), REACH_CELLS, saliency.shape)
    rows, columns = (
        slice(round((outer.start + side.start) * view.cell_px), round((outer.start + side.stop) * view.cell_px))
        for outer, side in zip(scene.box, box, strict=True)
    )
    before = saliency[box]
    size = round(before.shape[1] * zoom), round(before.shape[0] * zoom)
    cutting = shrink(view.image[rows, columns], 2 ** max(0, int(np.log2(view.reduction / zoom))))
    close = make_view(cv2.resize(cutting, (size[0] * CELL, size[1] * CELL)), 1)
    after = rater.rate(describe_closer(close, scene.channels[:, *box]), SHORTLISTS)[DEFECT]
    renewed = saliency.copy()
    renewed[box] = np.where(scene.searched[box], cv2.resize(after, before.shape[::-1]), before)
    return renewed
