"""What the lab's commands share: results from images or JSON lines, and figures on the terminal."""

import io
import sys
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

import typer

from lineglass.cli.output import printable
from lineglass.findings import Findings
from lineglass.hardness.recipe import HardnessRecipe
from lineglass.lab.results import LabResult, Tally, each_once, in_number_order, parse_results
from lineglass_drivers.errors import InputError

RESULT_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})


def gather_results(
    paths: Sequence[Path], recipe: HardnessRecipe, *, measuring: bool, jobs: int | None
) -> list[Findings]:
    """Measure images, or read stored results. `measuring` says that options were given which only images can use."""
    stored = [path for path in paths if str(path) == "-" or path.suffix.lower() in RESULT_SUFFIXES]
    if not stored:
        return in_number_order(_measure(paths, recipe, jobs))
    if len(stored) < len(paths):
        raise InputError("give either images or files of results, not both")
    if measuring:
        raise InputError("stored results keep their own scale and load: leave out --um-per-px and --load")
    return in_number_order(each_once(result for path in stored for result in _read_results(path)))


def _measure(paths: Sequence[Path], recipe: HardnessRecipe, jobs: int | None) -> list[Findings]:
    from lineglass.batch import inspect_files
    from lineglass.cli.progress import progress
    from lineglass.recipe import Recipe
    from lineglass_drivers.images import find_images

    # An image that two arguments name is still one reading.
    files = list({file.resolve(): file for file in find_images(paths)}.values())
    results = []
    with progress() as report:
        for inspected in inspect_files(files, Recipe(hardness=recipe).load(), jobs=jobs):
            results.append(inspected.findings)
            report("images", len(results), len(files))
    return results


def show_figures(figures: Mapping[str, str], counted: Tally | None = None, notes: Sequence[str] = ()) -> None:
    width = max(map(len, figures))
    for label, value in figures.items():
        say(f"{label:{width}}  {value}")
    warnings = [f"Note: {note}" for note in notes]
    if counted:
        warnings += [f"Left out: {one.source}: {one.why.removeprefix(f'{one.source}: ')}" for one in counted.left_out]
        warnings += [
            f"Note: some results are marked {origin}, and say nothing of a real part" for origin in counted.not_live
        ]
    for warning in warnings:
        say(warning, colour="yellow")


def say(line: str, colour: str | None = None) -> None:
    typer.secho(printable(line), fg=colour)


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


def finish(results: Sequence[Findings], *, succeeded: bool = True) -> None:
    """Exit with a failure where a file could not be read, or the work gave no answer."""
    if not succeeded or any(result.error for result in results):
        raise typer.Exit(1)


def _read_results(path: Path) -> list[LabResult]:
    name = "standard input" if str(path) == "-" else str(path)
    with io.TextIOWrapper(sys.stdin.buffer if str(path) == "-" else path.open("rb"), encoding="utf-8-sig") as lines:
        return parse_results(lines, name)
