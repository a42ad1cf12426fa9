"""Whole teach-ins judged on parts left out of them: python -m tests.benchmarks.defect_nested [SET...]"""

import sys
from dataclasses import replace

import cv2
import numpy as np

from lineglass.defects.inspector import DefectInspector
from lineglass.defects.labels import GOOD, read_labelled_folder
from lineglass.defects.pretrained import load_backbone
from lineglass.defects.recipe import DEFAULT_ROUNDS, DefectRecipe
from lineglass.defects.teach import teach
from lineglass_drivers.images import read_image
from tests.benchmarks.defect_sets import REAL, folder_of, print_table, shared_script

QUARTERS = 4


def deal(images):
    """Each part's quarter, at random, with the defective parts spread evenly."""
    defective, rng = sorted({image.part for image in images if image.kind != GOOD}), np.random.default_rng(7)
    good = sorted({image.part for image in images} - set(defective))
    return {part: turn % QUARTERS for turn, part in enumerate([*rng.permutation(defective), *rng.permutation(good)])}


def rows_of(name):
    halves = {half: read_labelled_folder(folder_of(name) / half) for half in ("teach", "check")}
    images = [replace(image, part=half + image.part) for half, images in halves.items() for image in images]
    quarters, hits_mask = deal(images), shared_script("score").hits_mask
    outcomes = {rounds: [] for rounds in range(1, DEFAULT_ROUNDS + 1)}
    for quarter in range(QUARTERS):
        model = teach([image for image in images if quarters[image.part] != quarter], backbone=load_backbone()).model
        for image in (image for image in images if quarters[image.part] == quarter):
            for rounds, listed in outcomes.items():
                found = DefectInspector(model, DefectRecipe(rounds=rounds)).inspect(read_image(image.path))
                good, rejected = image.kind == GOOD, found.verdict == "reject"
                right = not rejected if good else rejected and hits_mask(found.model_dump(), image.mask_files[0][1])
                listed.append((good, right, found.score))
    for rounds, listed in outcomes.items():
        good, right, scores = map(np.array, zip(*listed, strict=True))
        rates = f"{right[~good].mean():.1%}", f"{1 - right[good].mean():.1%}"
        disorder = np.mean(1 - np.sign(scores[~good, None] - scores[good])) / 2
        yield [name, (~good).sum(), good.sum(), rounds, *rates, (~right).sum(), f"{disorder:.4f}"]


def main():
    if not REAL:
        print("Skipped: needs the real images and the scorer in ../shared.")
        return
    cv2.setNumThreads(1)
    rows = [row for name in sys.argv[1:] or ("tiles", "screws") for row in rows_of(name)]
    print_table("On parts left out", "Set|Defective|Good|Rounds|Detection|False rejects|Errors|1 − AUROC", rows)


if __name__ == "__main__":
    main()
