"""Remember a station's active recipe across restarts."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from lineglass.judgement import Record
from lineglass.recipe import LoadedRecipe, Recipe
from lineglass.station.settings import FIRST_RECIPE, NO_RECIPE
from lineglass_drivers.errors import InputError
from lineglass_drivers.state import state_path


class _Mark(Record):
    number: int
    hash: str
    name: str | None
    """Only a name that tells the recipe from all the others."""


class Bookmark:
    """One for each station file. It needs neither history nor console, since a PLC alone can choose a recipe."""

    def __init__(self, station_file: Path, recipes: dict[int, LoadedRecipe]) -> None:
        self._path = state_path("recipes", station_file, ".json")
        names = [Recipe.model_fields["name"].default, *(loaded.recipe.name for loaded in recipes.values())]
        unique = {name: name for name in names if names.count(name) == 1}
        self._marks = {
            number: _Mark(number=number, hash=loaded.hash, name=unique.get(loaded.recipe.name))
            for number, loaded in recipes.items()
        }
        self._kept: _Mark | None = self._marks[FIRST_RECIPE]
        self._writer = ThreadPoolExecutor(1)

    def recall(self) -> int:
        """The number that the last active recipe has today, or `NO_RECIPE` where that is in doubt."""
        if len(self._marks) == 1:
            with suppress(OSError):
                self._path.unlink()
            return FIRST_RECIPE
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if not self._path.exists():
                self._write(self._marks[FIRST_RECIPE])
            with self._path.open("r+b") as file:  # a mark that could never be changed is refused at the start
                last = self._kept = _Mark.model_validate_json(file.read())
        except OSError as error:
            raise InputError(f"{self._path}: cannot remember the active recipe there: {error.strerror}") from error
        except ValidationError:
            self._kept = None
            return NO_RECIPE
        if last.number == FIRST_RECIPE:
            return FIRST_RECIPE
        unchanged = [number for number, mark in self._marks.items() if mark.hash == last.hash]
        namesakes = [number for number, mark in self._marks.items() if last.name and mark.name == last.name]
        return last.number if last.number in unchanged else next(iter(unchanged + namesakes), NO_RECIPE)

    def keep(self, number: int, complain: Callable[[str], None]) -> None:
        """Return at once, so that the disk holds no verdict up."""

        def write(mark: _Mark) -> None:
            if mark == self._kept:
                return
            try:
                self._write(mark)
                self._kept = mark
            except OSError as error:
                self._kept = None
                complain(f"{self._path}: a restart will not come back to recipe {number}: {error.strerror}")

        if number != NO_RECIPE:
            self._writer.submit(write, self._marks[number])

    def _write(self, mark: _Mark) -> None:
        """In place: a full disk or a power cut must leave a damaged mark, and never that of the recipe before."""
        with self._path.open("wb") as file:
            file.write(mark.model_dump_json().encode())
            file.flush()
            os.fsync(file.fileno())
