"""Models taught once per test run on the small synthetic products."""

import tempfile
from functools import cache
from pathlib import Path

from lineglass.defects.labels import read_labelled_folder
from lineglass.defects.teach import teach
from tests.defects.products import PRODUCTS, write_folder

GOOD_SEEDS, DEFECTIVE_SEEDS = range(30), range(100, 110)


@cache
def taught(name):
    with tempfile.TemporaryDirectory() as folder:
        images = read_labelled_folder(write_folder(Path(folder), PRODUCTS[name], GOOD_SEEDS, DEFECTIVE_SEEDS))
        return teach(images, jobs=1)
