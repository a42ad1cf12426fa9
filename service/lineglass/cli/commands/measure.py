from lineglass.cli import options as o


def command(
    paths: o.Paths,
    um_per_px: o.UmPerPx = None,
    load: o.Load = None,
    station: o.StationFile = None,
    as_json: o.Json = False,
    overlays: o.Overlays = None,
    csv: o.Csv = None,
    decimal_comma: o.DecimalComma = False,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
) -> None:
    """Measure Vickers indentations. With a scale and a load, also give HV."""
    from lineglass.cli.files import report_on_files
    from lineglass.cli.output import Printer
    from lineglass.cli.recipes import hardness_recipe
    from lineglass.recipe import Recipe

    recipe = hardness_recipe(station, um_per_px, load)
    printer = Printer(as_json=as_json, verdicts=recipe.has_limits)
    loaded = Recipe(hardness=recipe).load()
    report_on_files(
        paths, loaded, printer, jobs=jobs, cluster=cluster, overlays=overlays, csv=csv, decimal_comma=decimal_comma
    )
