from lineglass.cli import lab_options as lo
from lineglass.cli import options as o


def command(
    paths: lo.Results,
    um_per_px: o.UmPerPx = None,
    load: o.Load = None,
    station: o.StationFile = None,
    min_hv: lo.MinHv = None,
    max_hv: lo.MaxHv = None,
    as_json: o.Json = False,
    jobs: o.Jobs = None,
) -> None:
    """Give the mean, scatter, Cp and Cpk of hardness readings."""
    from lineglass.cli import lab
    from lineglass.cli.recipes import hardness_recipe
    from lineglass.lab.figures import series_figures
    from lineglass.lab.series import summarise_series
    from lineglass.validation import amended

    recipe = amended(hardness_recipe(station, um_per_px, load), min_hv=min_hv, max_hv=max_hv)
    results = lab.gather_results(paths, recipe, measuring=bool(um_per_px or load), jobs=jobs)
    series = summarise_series(results, recipe.min_hv, recipe.max_hv)
    if as_json:
        print(series.model_dump_json())
    else:
        lab.show_figures(series_figures(series), series)
    lab.finish(results, succeeded=series.n > 0)
