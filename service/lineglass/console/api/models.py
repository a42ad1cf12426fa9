"""Improve a defect model: mark stored images, teach again, and switch."""

from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field

from lineglass.console import marks
from lineglass.console.api.context import Console, History, PathId, TheConsole, TheResult
from lineglass.console.api.results import evidence_path
from lineglass.console.marks import Marks
from lineglass.console.shelf import Switch
from lineglass.console.teaching import Lesson, Outcome, Progress
from lineglass.history.specimens import Name
from lineglass.judgement import Record
from lineglass.recipe import LoadedRecipe
from lineglass_drivers.errors import InputError
from lineglass_drivers.images import read_image

if TYPE_CHECKING:
    from lineglass.defects.model import Model

router = APIRouter(prefix="/api", tags=["line"])


class ModelState(Record):
    model_hash: str | None
    """Of the model in use."""
    kinds: list[str]
    """The classes of defect that it knows."""
    teaching_folder: str | None = None
    problem: str | None = None
    """Why there is no teaching folder."""
    marked: int = 0
    """Images that were marked on the page."""
    progress: Progress | None = None
    outcome: Outcome | None = None
    """Of the last teaching."""
    switches: list[Switch]
    """Newest first."""


class SwitchWanted(Record):
    model_hash: str = Field(pattern="^[0-9a-f]{16}$")
    """A model that this recipe was taught or has used."""
    who: Name


@router.get("/results/{result_id}/marks")
def get_marks(result: TheResult, console: TheConsole) -> Marks | None:
    return marks.read_marks(_teaching_folder(console, result.recipe_number), result)


@router.put("/results/{result_id}/marks", status_code=204)
def put_marks(marked: Marks, result: TheResult, database: History, console: TheConsole) -> None:
    """Put the image into its recipe's teaching folder with exactly these defects. With none, it is a good part."""
    if result.origin == "simulated" and console.station.camera.origin != "simulated":
        raise InputError("this image is simulated, and would mislead a model for real parts")
    folder = _teaching_folder(console, result.recipe_number)
    image = read_image(evidence_path(database, result))
    if result.position:
        from lineglass.console.neighbours import without_neighbours

        wanted = [result.position, *(point for defect in marked.defects for point in defect.outline)]
        image = without_neighbours(image, _model(_defect_recipe(console, result.recipe_number)), wanted)
    marks.save_marks(folder, result, image, marked)


@router.delete("/results/{result_id}/marks", status_code=204)
def delete_marks(result: TheResult, console: TheConsole) -> None:
    """Take the image out of the teaching folder."""
    marks.remove_marks(_teaching_folder(console, result.recipe_number), result)


@router.get("/models/{number}", response_model_exclude_none=True)
def model_state(number: PathId, console: TheConsole) -> ModelState:
    """By recipe number."""
    loaded = _defect_recipe(console, number)
    state = ModelState(
        model_hash=loaded.model_hash,
        kinds=_kinds(loaded),
        progress=console.classroom.progress.get(number),
        outcome=_outcome(console, number),
        switches=console.shelf.switches(number),
    )
    try:
        folder = _teaching_folder(console, number)
    except InputError as error:
        return state.model_copy(update={"problem": str(error)})
    return state.model_copy(update={"teaching_folder": str(folder), "marked": len(marks.marked_names(folder))})


@router.post("/models/{number}/teaching", status_code=202)
def start_teaching(
    number: PathId, console: TheConsole, false_reject_budget: Annotated[float | None, Query(gt=0, lt=1)] = None
) -> None:
    """Teach a new model at low priority, and compare it with the one in use. Nothing is switched."""
    loaded, folder = _defect_recipe(console, number), _teaching_folder(console, number)
    console.shelf.put(loaded)
    lesson = Lesson(
        history=console.shelf.folder,
        teaching_folder=folder,
        simulated=_named_folder(console, number) is None,
        recipe_number=number,
        recipe=loaded.recipe,
        model_hash=loaded.model_hash or "",
        false_reject_budget=false_reject_budget,
    )
    console.classroom.start(lesson)


@router.delete("/models/{number}/teaching", status_code=204)
def cancel_teaching(number: PathId, console: TheConsole) -> None:
    if (progress := console.classroom.progress.get(number)) and not progress.error:
        console.classroom.cancel()


@router.put("/models/{number}", status_code=204)
def switch_model(number: PathId, wanted: SwitchWanted, console: TheConsole) -> None:
    """Use that model from the next part on, and after a restart."""
    loaded, outcome = _defect_recipe(console, number), _outcome(console, number)
    known = {one for switch in console.shelf.switches(number) for one in (switch.model_hash, switch.previous_hash)}
    if wanted.model_hash not in {*known, outcome and outcome.model_hash}:
        raise HTTPException(404, f"recipe {number} has no model {wanted.model_hash}")
    if wanted.model_hash != loaded.model_hash:
        console.liaison.use_model(number, console.shelf.switch(number, loaded, wanted.model_hash, wanted.who))


def _defect_recipe(console: Console, number: int) -> LoadedRecipe:
    if (loaded := console.recipe(number)).model is None:
        raise InputError(f"recipe {number} has no defect inspector")
    return loaded


@cache
def _kinds(loaded: LoadedRecipe) -> list[str]:
    """The Model page keeps asking, for each recipe."""
    return _model(loaded).kinds


@lru_cache(1)
def _model(loaded: LoadedRecipe) -> "Model":
    from lineglass.defects.model import parse_model  # brings in Numba, which a hardness station's page does without

    return parse_model(loaded.model or b"", "the model")


def _outcome(console: Console, number: int) -> Outcome | None:
    path = console.shelf.outcome_path(number)
    return Outcome.model_validate_json(path.read_bytes()) if path.is_file() else None


def _named_folder(console: Console, number: int) -> Path | None:
    return console.station.console.teaching_folders.get(number) if console.station.console else None


def _teaching_folder(console: Console, number: int) -> Path:
    _defect_recipe(console, number)
    if folder := _named_folder(console, number):
        if not folder.is_dir():
            raise InputError(f"{folder}: the teaching folder of recipe {number} does not exist")
        return folder
    filed = console.station.all_recipes[number].defects
    if filed and filed.model is None:  # a simulated camera's own model
        return console.shelf.folder / "teaching" / f"recipe-{number}"
    raise InputError(
        f"name the folder that recipe {number} was taught on, under [console] in the station file: "
        f'teaching_folders = {{ {number} = "teach" }}'
    )
