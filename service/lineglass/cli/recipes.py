"""Recipes from a station file, from options, or from both."""

from pathlib import Path

from lineglass.defects.recipe import DefectRecipe
from lineglass.hardness.recipe import HardnessRecipe
from lineglass.validation import amended
from lineglass_drivers.errors import InputError


def hardness_recipe(station_file: Path | None, um_per_px: float | None, load: str | None) -> HardnessRecipe:
    recipe = HardnessRecipe()
    if station_file:
        from lineglass.station.station_file import read_recipe

        if (found := read_recipe(station_file).hardness) is None:
            raise InputError(f"{station_file}: has no [hardness] table")
        recipe = found
        if load and recipe.resolved().varies_by_image("load"):
            raise InputError(f"{station_file}: takes each image's load from its name or a list, so leave out --load")
    return amended(recipe, um_per_px=um_per_px, load=load)


def defect_recipe(station_file: Path | None, **options: object) -> DefectRecipe:
    recipe = DefectRecipe()
    if station_file:
        from lineglass.station.station_file import read_recipe

        if (found := read_recipe(station_file).defects) is None:
            raise InputError(f"{station_file}: has no [defects] table")
        recipe = found
    recipe = amended(recipe, **options)
    if recipe.model is None:
        raise InputError("give a model with --model; `lineglass teach` makes one")
    return recipe
