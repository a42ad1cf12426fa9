"""Arguments and options that several commands share."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lineglass_drivers.errors import InputError


def overwriting_only(*suffixes: str) -> Callable[[Path | None], Path | None]:
    """Check an option that names an output. In `--csv *.png`, the name was forgotten and an image has its place."""

    def check(path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in ("", *suffixes) and path.is_file():
            raise InputError(f"this would overwrite {path}; name the file to write, such as results{suffixes[0]}")
        return path

    return check


check_csv, check_html = overwriting_only(".csv", ".tsv", ".txt"), overwriting_only(".html", ".htm")

Paths = Annotated[list[Path], Argument(metavar="PATH...", help="Image files, or folders to search at any depth.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line, and nothing else.")]
Jobs = Annotated[int | None, Option(min=1, help="Cores to use; all of them by default.")]
Overlays = Annotated[Path | None, Option(metavar="FOLDER", help="Write each image with its findings drawn on it.")]
Csv = Annotated[Path | None, Option("--csv", metavar="FILE", callback=check_csv, help="Also write the results as CSV.")]
UmPerPx = Annotated[float | None, Option(help="The scale, in micrometres a pixel.")]
Load = Annotated[str | None, Option(help="The test load, such as HV0.2, '500 gf' or '9.807 N'.")]
StationFile = Annotated[Path | None, Option("--station", metavar="FILE", help="Take the recipe from a station file.")]
Model = Annotated[Path | None, Option(metavar="FILE", help="A model that `lineglass teach` wrote.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Use the Dask cluster whose scheduler is there.")]
DecimalComma = Annotated[bool, Option("--decimal-comma", help="Write CSV with semicolons and decimal commas.")]


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    with suppress(ValueError):
        if host.encode("idna") and 1 <= int(port) <= 65535:
            return host.strip("[]"), int(port)
    raise InputError(f"expected HOST:PORT, such as 127.0.0.1:5020, not {address!r}")
