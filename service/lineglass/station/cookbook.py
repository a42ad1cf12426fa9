"""A running station's recipes, and which of them is active."""

from dataclasses import replace

from lineglass.recipe import LoadedRecipe
from lineglass.station.settings import FIRST_RECIPE


class Cookbook:
    def __init__(self, recipes: dict[int, LoadedRecipe]) -> None:
        self.recipes = dict(recipes)
        self.by_hash = {loaded.hash: (number, loaded) for number, loaded in recipes.items()}
        """Every recipe of this run, since a part keeps the one that it started with."""
        self.number = FIRST_RECIPE
        self.fault: str | None = None
        """Set while the recipe that is wanted does not exist. The active one would judge the wrong product."""

    @property
    def active(self) -> LoadedRecipe:
        return self.recipes[self.number]

    def select(self, number: int) -> None:
        """0 wishes for none in particular."""
        if number and number not in self.recipes:
            self.fault = f"recipe {number} is wanted, and this station has {', '.join(map(str, self.recipes))}"
            return
        self.number, self.fault = number or self.number, None
        self.by_hash[self.active.hash] = self.number, self.active

    def use_model(self, number: int, model: bytes) -> None:
        loaded = self.recipes[number] = replace(self.recipes[number], model=model)
        self.by_hash[loaded.hash] = number, loaded
