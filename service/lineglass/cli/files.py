"""What `measure` and `inspect` share: go through files, and print and write what is found."""

import os
from collections.abc import Iterator
from pathlib import Path

from lineglass import findings_table
from lineglass.batch import inspect_files
from lineglass.cli.output import Printer
from lineglass.cli.progress import progress
from lineglass.csv_writing import write_table
from lineglass.recipe import LoadedRecipe
from lineglass_drivers.errors import InputError
from lineglass_drivers.images import find_images


def report_on_files(
    paths: list[Path],
    loaded: LoadedRecipe,
    printer: Printer,
    *,
    jobs: int | None,
    cluster: str | None,
    overlays: Path | None,
    csv: Path | None,
    decimal_comma: bool,
) -> None:
    files = find_images(paths)
    targets = _overlay_paths(files, paths, overlays) if overlays else []

    def rows() -> Iterator[list[object]]:
        inspected = inspect_files(files, loaded, jobs=jobs, cluster=cluster, overlays=bool(overlays))
        with progress() as report:
            for index, (findings, jpeg) in enumerate(inspected):
                printer.show(findings)
                if jpeg:
                    targets[index].parent.mkdir(parents=True, exist_ok=True)
                    targets[index].write_bytes(jpeg)
                report("images", index + 1, len(files))
                yield findings_table.row_of(findings)

    if csv:
        write_table(csv, findings_table.HEADER, rows(), decimal_comma=decimal_comma)
    else:
        for _ in rows():
            pass
    printer.finish()


def _overlay_paths(files: list[Path], inputs: list[Path], folder: Path) -> list[Path]:
    """Mirror the input folders, so that equal names do not collide."""
    if inside := next((path for path in inputs if folder.resolve().is_relative_to(path.resolve())), None):
        raise InputError(f"{folder} lies inside {inside}, where overlays would later be taken for images")
    absolute = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 - links keep their own names
    if len({file.drive for file in absolute}) > 1:
        raise InputError("--overlays mirrors the folders of one drive or share; give those of another in a second run")
    root = os.path.commonpath([file.parent for file in absolute])
    return [folder / f"{file.relative_to(root)}.overlay.jpg" for file in absolute]
