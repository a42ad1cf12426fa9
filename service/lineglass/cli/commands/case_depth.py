from pathlib import Path
from typing import Annotated

from typer import Option

from lineglass.cli import lab_options as lo
from lineglass.cli import options as o
from lineglass_drivers.errors import InputError


def command(
    paths: lo.Results,
    depths: Annotated[str | None, Option(help="Each reading's depth in mm, in order: '0.1, 0.2, 0.3'.")] = None,
    depths_csv: Annotated[Path | None, Option(metavar="FILE", help="Depths by file name, or in order.")] = None,
    limit_hv: Annotated[float | None, Option(min=1, max=9999, help="CHD to this hardness, and not to 550.")] = None,
    core_hv: Annotated[float | None, Option(min=1, max=9999, help="NHD, to 50 above this core hardness.")] = None,
    core_readings: Annotated[int | None, Option(min=1, help="NHD, with the core from the deepest readings.")] = None,
    um_per_px: o.UmPerPx = None,
    load: o.Load = None,
    station: o.StationFile = None,
    report: lo.ReportFile = None,
    details: lo.Details = None,
    data: lo.Data = None,
    csv: o.Csv = None,
    decimal_comma: o.DecimalComma = False,
    as_json: o.Json = False,
    jobs: o.Jobs = None,
) -> None:
    """Find the case depth (CHD or NHD) of a traverse.

    PATH may also be one CSV file with depth_mm and hv columns, in place of readings and depths.
    """
    from lineglass.cli import lab
    from lineglass.cli.recipes import hardness_recipe
    from lineglass.csv_writing import write_table
    from lineglass.lab.case_depth import CHD_LIMIT_HV, case_hardening_depth, core_hardness, nitriding_depth
    from lineglass.lab.figures import case_depth_figures
    from lineglass.lab.results import file_name
    from lineglass.lab.traverse import Traverse, parse_depths
    from lineglass.tables import table_bytes

    facts = lo.parse_details(details)
    is_table = len(paths) == 1 and paths[0].suffix.lower() in (".csv", ".tsv", ".txt")
    if sum(map(bool, (is_table, depths, depths_csv))) != 1:
        raise InputError("give readings with --depths or --depths-csv, or else one CSV file of depths and hardness")
    if sum(map(bool, (limit_hv, core_hv, core_readings))) > 1:
        raise InputError("give only one of --limit-hv, --core-hv and --core-readings")

    if is_table:
        results, traverse = [], Traverse.from_hardness_table(table_bytes(paths[0]), str(paths[0]))
    else:
        # The tolerances of parts do not apply along a traverse.
        recipe = hardness_recipe(station, um_per_px, load).model_copy(update={"min_hv": None, "max_hv": None})
        results = lab.gather_results(paths, recipe, measuring=bool(um_per_px or load), jobs=jobs)
        if depths_csv:
            traverse = Traverse.from_depth_table(results, table_bytes(depths_csv), str(depths_csv))
        else:
            traverse = Traverse.at_depths(results, parse_depths(depths or ""))
    core_hv = core_hardness(traverse, core_readings) if core_readings else core_hv
    case = nitriding_depth(traverse, core_hv) if core_hv else case_hardening_depth(traverse, limit_hv or CHD_LIMIT_HV)

    if as_json:
        print(case.model_dump_json())
    else:
        lab.say("depth mm        HV")
        for point in traverse.points:
            lab.say(
                f"{point.depth_mm:8.3f}  {f'{point.hv:.1f}' if point.hv else 'left out':>8}  {file_name(point.source)}"
            )
        lab.show_figures(case_depth_figures(case), traverse, case.notes)
    if csv:
        rows = [(point.depth_mm, point.hv, point.source) for point in traverse.points]
        write_table(csv, ("depth_mm", "hv", "file"), rows, decimal_comma=decimal_comma)
    if report:
        from lineglass.lab.report import Report, write_report

        write_report(report, Report(results, lab.now(), "Case depth report", facts, case_depth=case, data=data))
    lab.finish(results, succeeded=case.depth_mm is not None)
