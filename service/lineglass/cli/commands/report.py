from pathlib import Path
from typing import Annotated

from typer import Option

from lineglass.cli import lab_options as lo
from lineglass.cli import options as o


def command(
    paths: lo.Results,
    output: Annotated[Path, Option(metavar="FILE", callback=o.check_html, help="The HTML file to write.")],
    um_per_px: o.UmPerPx = None,
    load: o.Load = None,
    station: o.StationFile = None,
    min_hv: lo.MinHv = None,
    max_hv: lo.MaxHv = None,
    title: Annotated[str, Option(help="The report's heading.")] = "Vickers hardness test report",
    details: lo.Details = None,
    data: lo.Data = None,
    csv: o.Csv = None,
    decimal_comma: o.DecimalComma = False,
    jobs: o.Jobs = None,
) -> None:
    """Write a hardness test report with pictures, as one HTML file."""
    from lineglass.cli import lab
    from lineglass.cli.recipes import hardness_recipe
    from lineglass.csv_writing import write_table
    from lineglass.lab.report import CSV_HEADER, Report, csv_rows, write_report
    from lineglass.validation import amended

    facts = lo.parse_details(details)
    recipe = amended(hardness_recipe(station, um_per_px, load), min_hv=min_hv, max_hv=max_hv)
    results = lab.gather_results(paths, recipe, measuring=bool(um_per_px or load), jobs=jobs)
    write_report(output, Report(results, lab.now(), title, facts, recipe.min_hv, recipe.max_hv, data=data))
    if csv:
        write_table(csv, CSV_HEADER, csv_rows(results), decimal_comma=decimal_comma)
    for error in filter(None, (result.error for result in results)):
        lab.say(error, colour="red")
    lab.say(f"Wrote {output}: {sum(result.hv is not None for result in results)} of {len(results)} readings count")
    lab.finish(results)
