"""Arguments and options that the lab's commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lineglass.cli.options import check_html
from lineglass_drivers.errors import InputError

Results = Annotated[
    list[Path],
    Argument(
        metavar="PATH...",
        help="Images or folders, or lines from `measure --json` or `history --json` (.jsonl, or - for a pipe).",
    ),
]
MinHv = Annotated[float | None, Option(help="The lower tolerance limit.")]
MaxHv = Annotated[float | None, Option(help="The upper tolerance limit.")]
Data = Annotated[Path | None, Option(metavar="DIR", help="The history's folder, for the pictures of its results.")]
ReportFile = Annotated[
    Path | None, Option("--report", metavar="FILE", callback=check_html, help="Also write a report as one HTML file.")
]
Details = Annotated[
    list[str] | None,
    Option(
        "--detail", metavar="LABEL=TEXT", help="A fact for the report's head, such as Specimen=A7. Repeat for more."
    ),
]


def parse_details(details: list[str] | None) -> dict[str, str]:
    labelled: dict[str, str] = {}
    for detail in details or ():
        label, equals, text = map(str.strip, detail.partition("="))
        if not label or not equals:
            raise InputError(f"--detail {detail!r}: write it as LABEL=TEXT")
        labelled[label] = f"{labelled[label]}; {text}" if label in labelled else text
    return labelled
