"""The model for simulated fillets, taught on first use and kept in the user's cache."""

import hashlib
import tempfile
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path

from lineglass.defects.labels import read_labelled_folder
from lineglass.defects.model import read_model, write_model
from lineglass.defects.teach import Progress, teach
from lineglass_drivers.errors import InputError
from lineglass_drivers.scenes.fillets import write_teaching_folder

TEACHING_SEEDS = range(900_000, 900_200)
"""Far from the seeds that tests and benchmarks judge the model on."""
FALSE_REJECT_BUDGET = 0.01
SOURCE_PACKAGES = ("lineglass.contours", "lineglass.defects", "lineglass_drivers.scenes")


def simulated_model_path(progress: Progress | None = None) -> Path:
    """Processes that race each teach the model; the file is only ever replaced whole."""
    path = user_cache_path("lineglass", appauthor=False) / f"fillets-{_source_key()}.model"
    if _is_sound(path):
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="lineglass-") as name:
        for done, seed in enumerate(TEACHING_SEEDS, 1):
            write_teaching_folder(Path(name), [seed])
            if progress:
                progress("Rendering fillets to teach on", done, len(TEACHING_SEEDS))
        teaching = teach(read_labelled_folder(Path(name)), false_reject_budget=FALSE_REJECT_BUDGET, progress=progress)
    # Windows refuses to replace a file that the race's winner is reading.
    if not _is_sound(path):
        write_model(teaching.model, path)
    return path


def _is_sound(path: Path) -> bool:
    try:
        read_model(path)
    except InputError:
        return False
    return True


def _source_key() -> str:
    """Changes with the code that renders, teaches and inspects, so that a stale model is never used."""
    digest = hashlib.sha256()
    for package in SOURCE_PACKAGES:
        for source in sorted(files(package).iterdir(), key=lambda file: file.name):
            if source.name.endswith(".py"):
                digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
