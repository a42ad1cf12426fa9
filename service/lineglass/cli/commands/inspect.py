from typing import Annotated

from typer import Option

from lineglass.cli import options as o


def command(
    paths: o.Paths,
    model: o.Model = None,
    rounds: Annotated[int | None, Option(help="How often an unsure region may be segmented.")] = None,
    mm_per_px: Annotated[float | None, Option(help="The scale, for sizes in mm.")] = None,
    station: o.StationFile = None,
    as_json: o.Json = False,
    overlays: o.Overlays = None,
    csv: o.Csv = None,
    decimal_comma: o.DecimalComma = False,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
) -> None:
    """Find defects with a taught model. Each image is one part."""
    from lineglass.cli.files import report_on_files
    from lineglass.cli.output import Printer
    from lineglass.cli.recipes import defect_recipe
    from lineglass.recipe import Recipe

    loaded = Recipe(defects=defect_recipe(station, model=model, rounds=rounds, mm_per_px=mm_per_px)).load()
    printer = Printer(as_json=as_json)
    report_on_files(
        paths, loaded, printer, jobs=jobs, cluster=cluster, overlays=overlays, csv=csv, decimal_comma=decimal_comma
    )
