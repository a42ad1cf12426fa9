"""Paint the other parts out of a belt's frame, since an operator's word on one part says nothing of them."""

from collections.abc import Sequence

import cv2
import numpy as np

from lineglass.defects.model import Model
from lineglass.defects.part import find_blobs
from lineglass.defects.view import rescale
from lineglass.judgement import Point
from lineglass_drivers.frame import Image

MARGIN_CELLS = 2  # a part's rim reaches past the cells that it fills


def without_neighbours(image: Image, model: Model, wanted: Sequence[Point]) -> Image:
    """Keep the parts that lie under any of the `wanted` points, and give the rest the belt's colour."""
    if model.setup.belt is None:
        return image
    view = model.setup.view(image)
    kept, others = np.zeros((2, *image.shape[:2]), np.uint8)
    for blob in find_blobs(view.cells, model.setup.belt, view.all_cells):
        outline = rescale(blob.outline, view.cell_px).round().astype(np.int32)
        is_wanted = any(cv2.pointPolygonTest(outline, point, False) >= 0 for point in wanted)
        for thickness in (cv2.FILLED, round(2 * MARGIN_CELLS * view.cell_px)):
            cv2.drawContours(kept if is_wanted else others, [outline], 0, (1,), thickness)
    painted, belt = image.copy(), image[(kept | others) == 0]
    if kept.any() and belt.size:
        painted[others > kept] = np.median(belt[::16], axis=0)
    return painted
