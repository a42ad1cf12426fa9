"""Models taught once per test run on the small synthetic products."""

import tempfile
from functools import cache
from pathlib import Path

import pytest

from lineglass.defects.labels import read_labelled_folder
from lineglass.defects.pretrained import load_backbone
from lineglass.defects.teach import teach
from lineglass_drivers.errors import InputError
from tests.defects.products import PRODUCTS, write_folder

GOOD_SEEDS, DEFECTIVE_SEEDS = range(30), range(100, 110)


@cache
def _fetched():
    try:
        return load_backbone()
    except InputError as error:
        return error


def backbone():
    if isinstance(_fetched(), InputError):
        pytest.skip(f"needs the pretrained backbone: {_fetched()}")
    return _fetched()


@cache
def taught(name, close_ups=False):
    network = backbone() if close_ups else None
    with tempfile.TemporaryDirectory() as folder:
        images = read_labelled_folder(write_folder(Path(folder), PRODUCTS[name], GOOD_SEEDS, DEFECTIVE_SEEDS))
        return teach(images, backbone=network, jobs=1)
