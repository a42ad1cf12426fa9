"""Run teaching in a process of its own, and follow its progress."""

import subprocess
import threading
from datetime import datetime
from pathlib import Path

from lineglass.children import start_child
from lineglass.judgement import Record, Text
from lineglass.recipe import Recipe
from lineglass_drivers.errors import InputError
from lineglass_drivers.reasons import Reason


class Lesson(Record):
    history: Path
    teaching_folder: Path
    simulated: bool
    """The model was taught on simulated fillets, which no folder holds, so they are rendered again."""
    recipe_number: int
    recipe: Recipe
    model_hash: str
    false_reject_budget: float | None


class Progress(Record):
    stage: str
    done: int = 0
    total: int = 1
    error: Text | None = None
    """Why teaching failed."""


class Change(Record):
    """A stored part that the two models judge differently."""

    id: int
    part_id: int
    time: datetime
    old: Reason
    new: Reason
    detail: str
    """Of the model that rejects it."""
    marked: bool
    """The new model was taught on it, so it proves nothing."""


class Share(Record):
    count: int
    total: int
    low: float
    """With `high`, the 95% interval."""
    high: float


class Outcome(Record):
    version: int = 1
    time: datetime
    model_hash: str
    old_hash: str
    images: int
    false_reject_budget: float
    detection: Share
    """On teaching images, each judged by a model that never saw its part."""
    false_rejects: Share
    compared: int
    """How many stored parts both models inspected."""
    old_rejects: int
    new_rejects: int
    changes: list[Change]


class Classroom:
    """Teaches one model at a time."""

    def __init__(self) -> None:
        self.progress: dict[int, Progress] = {}
        """By recipe: of the teaching under way, or of one that failed."""
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._cancelled = False

    def start(self, lesson: Lesson) -> None:
        with self._lock:
            if self._process:
                raise InputError("a model is being taught already")
            orders = lesson.model_dump_json()
            self._process = process = start_child("lineglass.console.teacher", orders, stdout=subprocess.PIPE)
            self._cancelled = False
            self.progress[lesson.recipe_number] = Progress(stage="Starting")
        threading.Thread(target=self._follow, args=(process, lesson), daemon=True).start()

    def cancel(self) -> None:
        if process := self._process:
            self._cancelled = True
            process.kill()

    def _follow(self, process: subprocess.Popen[bytes], lesson: Lesson) -> None:
        assert process.stdout is not None
        error = None
        try:
            with process:
                for progress in map(Progress.model_validate_json, process.stdout):
                    if not (error := progress.error):
                        self.progress[lesson.recipe_number] = progress
                process.wait()
        except (OSError, ValueError) as broken:
            error = f"teaching broke off: {broken}"
        with self._lock:
            self._process = None
            if (error or process.returncode) and not self._cancelled:
                error = error or f"teaching ended with status {process.returncode}; the station's log says why"
                self.progress[lesson.recipe_number] = Progress(stage="Failed", error=error)
            else:
                del self.progress[lesson.recipe_number]
