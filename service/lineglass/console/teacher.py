"""Teach a model again, and compare it with the one in use on the stored parts.

The lesson is the first line of standard input, and each line of standard output is a `Progress`.
"""

import shutil
import sys
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial

import cv2

from lineglass.children import follow_parent, read_orders
from lineglass.console.marks import marked_name, marked_names
from lineglass.console.neighbours import without_neighbours
from lineglass.console.shelf import Shelf
from lineglass.console.teaching import Change, Lesson, Outcome, Progress, Share
from lineglass.defects import simulated_model
from lineglass.defects.labels import read_labelled_folder
from lineglass.defects.model import Model, parse_model
from lineglass.defects.teach import DEFAULT_FALSE_REJECT_BUDGET, Teaching, teach
from lineglass.findings import Findings
from lineglass.history.database import WRITE_ERRORS, open_history
from lineglass.history.records import StoredResult
from lineglass.history.search import pictured_results
from lineglass.inspection import Inspector
from lineglass.priority import LOWEST, give_way
from lineglass.recipe import LoadedRecipe
from lineglass.whole_files import write_whole
from lineglass_drivers.errors import InputError
from lineglass_drivers.images import read_image
from lineglass_drivers.scenes.fillets import write_teaching_folder

COMPARED_PARTS = 300


def teach_and_compare(lesson: Lesson) -> None:
    shelf = Shelf(lesson.history)
    old = shelf.with_model(LoadedRecipe(lesson.recipe, None), lesson.model_hash)
    marked = marked_names(lesson.teaching_folder)
    teaching = _teach(lesson, old)
    new = LoadedRecipe(lesson.recipe, teaching.model.to_bytes())
    judged = _judge_stored_parts(lesson, Inspector(old), Inspector(new), teaching.model)
    outcome = Outcome(
        time=datetime.now(UTC),
        model_hash=new.model_hash or "",
        old_hash=lesson.model_hash,
        images=teaching.detection.total + teaching.false_rejects.total,
        false_reject_budget=teaching.false_reject_budget,
        detection=Share(**asdict(teaching.detection)),
        false_rejects=Share(**asdict(teaching.false_rejects)),
        compared=len(judged),
        old_rejects=sum(before.verdict == "reject" for _, before, _ in judged),
        new_rejects=sum(after.verdict == "reject" for _, _, after in judged),
        changes=[
            Change(
                id=result.id,
                part_id=result.part_id,
                time=result.time,
                old=before.reason,
                new=after.reason,
                detail=before.detail if before.verdict == "reject" else after.detail,
                marked=marked_name(result) in marked,
            )
            for result, before, after in judged
            if before.verdict != after.verdict
        ],
    )
    shelf.put(new)
    write_whole(shelf.outcome_path(lesson.recipe_number), outcome.model_dump_json().encode())


def _teach(lesson: Lesson, old: LoadedRecipe) -> Teaching:
    """With the old model's backbone, if it has one, so that a station never downloads anything."""
    backbone = parse_model(old.model, "the model").backbone if old.model else None
    teach_on = partial(teach, backbone=backbone, jobs=1, progress=_report)
    if not lesson.simulated:
        budget = lesson.false_reject_budget or DEFAULT_FALSE_REJECT_BUDGET
        return teach_on(read_labelled_folder(lesson.teaching_folder), false_reject_budget=budget)
    fillets, seeds = lesson.history / "simulated-fillets", simulated_model.TEACHING_SEEDS
    shutil.rmtree(fillets, ignore_errors=True)
    try:
        for done, seed in enumerate(seeds, 1):
            write_teaching_folder(fillets, [seed])
            _report("Rendering fillets to teach on", done, len(seeds))
        marked = read_labelled_folder(lesson.teaching_folder) if marked_names(lesson.teaching_folder) else []
        budget = lesson.false_reject_budget or simulated_model.FALSE_REJECT_BUDGET
        return teach_on(read_labelled_folder(fillets) + marked, false_reject_budget=budget)
    finally:
        shutil.rmtree(fillets, ignore_errors=True)


def _judge_stored_parts(
    lesson: Lesson, old: Inspector, new: Inspector, model: Model
) -> list[tuple[StoredResult, Findings, Findings]]:
    with closing(open_history(lesson.history)) as database:
        results = pictured_results(database, lesson.recipe_number, COMPARED_PARTS)
    judged = []
    for done, result in enumerate(results, 1):
        _report("Comparing on stored parts", done, len(results))
        try:
            image = read_image(lesson.history / str(result.image))
        except InputError:  # retention has removed it meanwhile
            continue
        if result.position:
            image = without_neighbours(image, model, [result.position])
        judged.append((result, old.inspect(image, result.source), new.inspect(image, result.source)))
    return judged


def _report(stage: str, done: int, total: int, error: str | None = None) -> None:
    sys.stdout.buffer.write(
        Progress(stage=stage, done=done, total=total, error=error).model_dump_json().encode() + b"\n"
    )
    sys.stdout.buffer.flush()


def main() -> None:
    lesson = Lesson.model_validate_json(read_orders())
    follow_parent()
    give_way(LOWEST)
    cv2.setNumThreads(1)
    try:
        teach_and_compare(lesson)
    except (InputError, *WRITE_ERRORS) as error:
        _report("Failed", 0, 1, str(error))


if __name__ == "__main__":
    main()
