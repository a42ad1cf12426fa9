"""A running station's recipes, and which of them is active."""

from dataclasses import replace

from lineglass.recipe import LoadedRecipe
from lineglass.station.settings import FIRST_RECIPE, NO_RECIPE

UNCHOSEN = "select a recipe: the one that was last active cannot be found"


class Cookbook:
    def __init__(self, recipes: dict[int, LoadedRecipe], number: int) -> None:
        self.recipes = dict(recipes)
        self.by_hash = {loaded.hash: (number, loaded) for number, loaded in recipes.items()}
        """Every recipe of this run, since a part keeps the one that it started with."""
        self.number = number
        self.fault: str | None = None
        """Set while the recipe that is wanted does not exist. The active one would judge the wrong product."""
        self.select(number)

    @property
    def active(self) -> LoadedRecipe:
        """While there is none, the first stands in, and `fault` rejects every part."""
        return self.recipes[self.number or FIRST_RECIPE]

    def select(self, number: int) -> None:
        """`NO_RECIPE` wishes for none in particular."""
        if number != NO_RECIPE and number not in self.recipes:
            self.fault = f"recipe {number} is wanted, and this station has {', '.join(map(str, self.recipes))}"
            return
        self.number = number or self.number
        self.fault = UNCHOSEN if self.number == NO_RECIPE else None
        self.by_hash[self.active.hash] = self.number or FIRST_RECIPE, self.active

    def use_model(self, number: int, model: bytes) -> None:
        loaded = self.recipes[number] = replace(self.recipes[number], model=model)
        self.by_hash[loaded.hash] = number, loaded
