"""Find and measure the Vickers indentations in an image."""

import gc
import math

import numpy as np

from lineglass.hardness.indentation import Indentation
from lineglass.hardness.likeness import fit_likeness
from lineglass.hardness.pyramid import SMALLEST_LEVEL_PX, Pyramid, to_grey
from lineglass.hardness.search import Search
from lineglass.hardness.shapes import Square
from lineglass.hardness.starts import coarse_starts, fine_starts, speck_starts
from lineglass_drivers.frame import Image


def measure_indentations(image: Image) -> list[Indentation]:
    """Return the indentations in a grey, BGR or BGRA image of any depth, in pixels.

    The first is the one under test: of the whole ones, the nearest to the centre. Each start that the search
    follows goes through the shape-prior descent, Chan-Vese and the local Hough transform (`stages.py`).
    """
    if image.ndim >= 2 and min(image.shape[:2]) < 2 * SMALLEST_LEVEL_PX:
        return []
    pyramid = Pyramid(to_grey(image))
    search = Search(pyramid)
    coarse = coarse_starts(pyramid)
    search.follow(coarse)
    reach_px = search.reach_for_small_ones()
    fine = fine_starts(pyramid, reach_px)
    search.follow(fine)
    if math.isfinite(reach_px):
        search.follow_specks(speck_starts(pyramid, coarse.blobs))
    search.picture_small_ones(fine.squares)
    search.look_past_glare()
    search.guard_centre()
    return [estimate.report() for estimate in search.results()]


def warm_up() -> None:
    """Load every kernel, so that the first image is as quick as the rest.

    Objects that exist by now are also taken out of the garbage collector's sight: a full pass over Numba's would
    stall some later image for several times its own duration.
    """
    offsets = np.abs(np.arange(-50, 51))
    diamond = np.add.outer(offsets, offsets) > 35
    measure_indentations(diamond)
    fit_likeness(Pyramid(to_grey(diamond)), Square(50, 50, 35, 0).outline(), 1)
    gc.freeze()
