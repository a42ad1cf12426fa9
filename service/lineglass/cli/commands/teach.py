import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from lineglass.cli import options as o
from lineglass.cli.progress import progress
from lineglass_drivers.errors import InputError

if TYPE_CHECKING:
    from lineglass.defects.backbone import Backbone

MAX_BUDGET = 0.5


def command(
    folder: Annotated[Path, Argument(help="Holds good/, a folder for each kind of defect, and masks or polygons.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="Where to write the model.")],
    false_reject_budget: Annotated[
        str | None, Option(metavar="SHARE", help="The share of good parts that may be rejected, such as 3% or 0.03.")
    ] = None,
    close_ups: Annotated[
        bool, Option(help="Judge unsure regions close up, with a pretrained network that is downloaded once.")
    ] = True,
    backbone: Annotated[
        Path | None, Option(metavar="FILE", help="That network's file, on a computer that cannot download it.")
    ] = None,
    as_json: o.Json = False,
    jobs: o.Jobs = None,
) -> None:
    """Teach a defect model from labelled images. Also writes MODEL.html, with the rates and the worst mistakes."""
    import cv2

    from lineglass.defects.labels import read_labelled_folder
    from lineglass.defects.model import write_model
    from lineglass.defects.teach import DEFAULT_FALSE_REJECT_BUDGET, teach
    from lineglass.defects.teach_page import teaching_page
    from lineglass.defects.teach_summary import TeachingSummary

    budget = DEFAULT_FALSE_REJECT_BUDGET if false_reject_budget is None else _share(false_reject_budget)
    if output.is_dir():
        raise InputError(f"--output {output} is a folder; name the model's file, such as {output / 'product.model'}")
    images = read_labelled_folder(folder)
    output.parent.mkdir(parents=True, exist_ok=True)
    if backbone and not close_ups:
        raise InputError("--backbone serves the close-ups, which --no-close-ups turns off; give one or the other")
    network = _load_backbone(backbone) if close_ups else None
    cv2.setNumThreads(1)
    with progress() as report:
        teaching = teach(images, false_reject_budget=budget, backbone=network, jobs=jobs, progress=report)
    write_model(teaching.model, output)
    page = output.with_name(f"{output.name}.html")
    page.write_text(teaching_page(teaching, folder, output.name), encoding="utf-8", errors="replace")

    summary = TeachingSummary.of(teaching)
    if as_json:
        print(json.dumps({"model": str(output), "page": str(page), **summary.model_dump()}), flush=True)
    else:
        _print_table(summary.table())
        if not summary.close_ups:
            typer.echo("\nThis model takes no close-ups, and these rates are its own.")
        typer.echo(f"\nWrote {output}. The trade-off curve and the worst mistakes are in {page}")


def _load_backbone(path: Path | None) -> "Backbone | None":
    """Lines are often off the internet. A model without close-ups still serves, and the rates shown are its own."""
    from lineglass.defects.pretrained import load_backbone

    try:
        return load_backbone(path)
    except InputError as error:
        if path:
            raise
        typer.echo(f"{error}\nTeaching without close-ups. To find more faint defects, give --backbone FILE.", err=True)
        return None


def _share(text: str) -> float:
    from lineglass.tables import parse_number

    number, percent, rest = text.strip().partition("%")
    advice = f"--false-reject-budget takes a share between 0 and {MAX_BUDGET:.0%}, such as 3% or 0.03, not {text!r}"
    try:
        share = parse_number(number) / (100 if percent else 1)
    except InputError as error:
        raise InputError(advice) from error
    if rest or not 0 < share < MAX_BUDGET:
        raise InputError(advice)
    return share


def _print_table(rows: list[list[str]]) -> None:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *figures in rows:
        typer.echo("  ".join([name.ljust(first), *map(str.rjust, figures, others)]))
