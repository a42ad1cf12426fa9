"""The console's end of the station's messages. Its imports are light, so it listens while the server still loads."""

import time

from lineglass.console.board import Board
from lineglass.console.frames import Frames
from lineglass.console.metrics import Metrics
from lineglass.console.shelf import Shelf
from lineglass.history.database import WRITE_ERRORS, cause_of
from lineglass.recipe import LoadedRecipe
from lineglass.station import messages as m
from lineglass.station.node import SUPERVISOR, Node
from lineglass.station.wire import Letter
from lineglass_drivers.errors import InputError


class Liaison:
    def __init__(self, node: Node) -> None:
        self._node, self.station = node, node.station
        self.board, self.frames = Board(), Frames(node)
        self.metrics = Metrics(node.station, self.board)
        self.shelf = Shelf(node.station.history.folder) if node.station.history else None
        self.trouble = ""

    @property
    def has_recipes(self) -> bool:
        return len(self.board.recipes) > len(self.station.recipes)

    def hear(self, letter: Letter | None) -> None:
        match letter:
            case Letter(m.Published(result=result)):
                self.board.add_result(result, time.monotonic())
                self.metrics.add_result(result)
            case Letter(m.Reported(status=status)):
                self.board.add_status(status, time.monotonic())
            case Letter(m.Picture() | m.PictureGone()):
                self.frames.answers.put(letter)
            case Letter(m.RecipeCard(number=number) as card, payload):
                loaded = card.loaded(payload)
                if number not in self.board.recipes and loaded.model:
                    self._restore_model(number, loaded)
                self.board.recipes[number] = loaded

    def trigger(self) -> None:
        self._node.send(SUPERVISOR, m.Request(at_s=time.monotonic()))

    def select_recipe(self, number: int) -> None:
        self._node.send(SUPERVISOR, m.SelectRecipe(number=number))

    def use_model(self, number: int, loaded: LoadedRecipe) -> None:
        assert loaded.model is not None
        self._node.send(SUPERVISOR, m.UseModel(recipe_number=number), loaded.model)
        self.trouble = ""

    def _restore_model(self, number: int, filed: LoadedRecipe) -> None:
        """This comes before the console reports ready, and so before the first part."""
        try:
            if self.shelf and (restored := self.shelf.restored(number, filed)):
                self.use_model(number, restored)
        except (*WRITE_ERRORS, InputError) as error:
            self.trouble = f"recipe {number} uses the station file's model: {cause_of(error)}"
