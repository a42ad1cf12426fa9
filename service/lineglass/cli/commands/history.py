from pathlib import Path
from typing import Annotated

from typer import Option

from lineglass.cli import options as o
from lineglass_drivers.errors import InputError


def command(
    data: Annotated[Path, Option(metavar="DIR", help="The history's folder.")],
    since: Annotated[str | None, Option(metavar="TIME", help="Such as 2027-01-02 or '2027-01-02 14:30'.")] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Only results from before this time.")] = None,
    verdict: Annotated[str | None, Option(help="accept or reject.")] = None,
    reason: Annotated[str | None, Option(help="Such as defect, unsure or late.")] = None,
    part: Annotated[str | None, Option(help="A part id, or an image's file name.")] = None,
    specimen: Annotated[int | None, Option(help="The number of a specimen, as the page shows it.")] = None,
    gaps: Annotated[bool, Option("--gaps", help="List what the history missed, in place of results.")] = False,
    csv: Annotated[
        Path | None, Option("--csv", metavar="FILE", callback=o.check_csv, help="Write CSV in place of printing.")
    ] = None,
    decimal_comma: o.DecimalComma = False,
    as_json: o.Json = False,
) -> None:
    """List stored results, oldest first. The station may be running. Times are local unless they give a zone."""
    import sqlite3
    from contextlib import closing

    import typer

    from lineglass.cli.history_output import HistoryPrinter
    from lineglass.csv_writing import write_table
    from lineglass.history import export
    from lineglass.history.database import open_history
    from lineglass.history.search import Search, all_results, find_gaps
    from lineglass.validation import amended

    search = amended(Search(), since=since, until=until, verdict=verdict, reason=reason, part=part, specimen=specimen)
    if csv and (as_json or gaps):
        raise InputError("--csv writes results in place of printing them, so it goes with neither --json nor --gaps")
    try:
        with closing(open_history(data)) as database:
            missed = find_gaps(database, search)[::-1]
            if gaps:
                for gap in missed:
                    typer.echo(gap.model_dump_json() if as_json else str(gap))
                return
            if csv:
                rows = map(export.row_of, all_results(database, search))
                write_table(csv, export.HEADER, rows, decimal_comma=decimal_comma)
            else:
                printer = HistoryPrinter(as_json=as_json)
                for result in all_results(database, search):
                    printer.show(result)
                printer.finish(strict=False)
    except sqlite3.Error as error:
        raise InputError(f"{data}: cannot read the history: {error}") from error
    if missed:
        typer.echo(f"Gaps in this history: {len(missed)}. --gaps lists them.", err=True)
