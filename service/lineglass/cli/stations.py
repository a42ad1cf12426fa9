"""What `run`, `replay` and `demo` share: load a station's recipes, run it, and print its results."""

import os
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import typer

from lineglass.cli.progress import progress
from lineglass.recipe import LoadedRecipe, Recipe
from lineglass.station.result import Result
from lineglass.station.settings import Station
from lineglass.station.supervisor import Supervisor
from lineglass.validation import amended
from lineglass_drivers.errors import InputError

LAST_OUTPUT_S = 1.0


def load_recipes(station: Station) -> dict[int, LoadedRecipe]:
    simulated = station.camera.origin == "simulated"
    return {number: load_recipe(recipe, simulated=simulated) for number, recipe in station.all_recipes.items()}


def load_recipe(recipe: Recipe, *, simulated: bool = False) -> LoadedRecipe:
    """A simulated conveyor that names no model gets one taught on simulated fillets."""
    if recipe.defects is None or recipe.defects.model:
        return recipe.load()
    if not simulated:
        raise InputError(f"recipe {recipe.name!r} has no model: set defects.model or --model; see `lineglass teach`")
    from lineglass.defects.simulated_model import simulated_model_path

    with progress() as report:
        return amended(recipe, defects=amended(recipe.defects, model=simulated_model_path(report))).load()


def run_until_stopped(supervisors: Sequence[Supervisor], show: Callable[[Result], None]) -> None:
    """Return when every source has ended, or at Ctrl-C. If one station fails, the others stop too."""
    lock, errors = threading.Lock(), []

    def stop(*_: object) -> None:
        for supervisor in supervisors:
            supervisor.stop()

    def follow(supervisor: Supervisor) -> None:
        try:
            for result in supervisor:
                with lock:
                    show(result)
        except Exception as error:
            errors.append(error)
            stop()

    for station in (supervisor.station for supervisor in supervisors):
        if not station.publisher.endpoint.endswith("*"):
            typer.echo(f"{station.name} publishes on {station.publisher.endpoint}", err=True)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    followers = [threading.Thread(target=follow, args=[supervisor], daemon=True) for supervisor in supervisors]
    with ExitStack() as running:
        for supervisor, follower in zip(supervisors, followers, strict=True):
            running.enter_context(supervisor)
            follower.start()
        for supervisor, follower in zip(supervisors, followers, strict=True):
            while follower.is_alive() and not supervisor.stopped:
                follower.join(0.1)
    for follower in followers:
        follower.join(LAST_OUTPUT_S)
        if follower.is_alive():  # nobody reads the output, and an ordinary exit would wait for ever to flush it
            os._exit(1 if errors else 0)
    if errors:
        raise errors[0]
