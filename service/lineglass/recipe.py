"""A recipe says how to inspect: with which inspectors, against which limits and model."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from pydantic import model_validator

from lineglass.defects.recipe import DefectRecipe
from lineglass.hardness.recipe import HardnessRecipe
from lineglass_drivers.settings import Settings


def require_inspector(hardness: HardnessRecipe | None, defects: DefectRecipe | None) -> None:
    if hardness is None and defects is None:
        raise ValueError("nothing to inspect: add a [hardness] table, a [defects] table, or both")


class Recipe(Settings):
    name: str = "default"
    hardness: HardnessRecipe | None = None
    defects: DefectRecipe | None = None

    @model_validator(mode="after")
    def _has_an_inspector(self) -> Self:
        require_inspector(self.hardness, self.defects)
        return self

    def load(self) -> "LoadedRecipe":
        """Read every file that the recipe names."""
        model = None
        if self.defects and self.defects.model:
            from lineglass.defects.model import read_model_file  # brings in Numba

            _, model = read_model_file(self.defects.model)
        hardness = self.hardness and self.hardness.resolved()
        defects = self.defects and self.defects.model_copy(update={"model": None})
        return LoadedRecipe(Recipe(name=self.name, hardness=hardness, defects=defects), model)


@dataclass(frozen=True)
class LoadedRecipe:
    """A recipe that needs no file, so that it means the same in a worker, on another host and in a recording."""

    recipe: Recipe
    model: bytes | None

    def __hash__(self) -> int:
        return hash(self.hash)

    @cached_property
    def model_hash(self) -> str | None:
        return None if self.model is None else _model_hash(self.model)

    @cached_property
    def hash(self) -> str:
        """Of all that bears on the findings, the model included."""
        return _short_hash(f"{self.recipe.model_dump_json()}{self.model_hash}".encode())


@lru_cache(1)
def _model_hash(model: bytes) -> str:
    """Each image with typed conditions has a recipe of its own, around the same model."""
    return _short_hash(model)


def _short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
