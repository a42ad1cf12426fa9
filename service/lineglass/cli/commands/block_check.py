from pathlib import Path
from typing import Annotated

from typer import Option

from lineglass.cli import lab_options as lo
from lineglass.cli import options as o
from lineglass_drivers.errors import InputError


def command(
    paths: lo.Results,
    block_hv: Annotated[float | None, Option(help="The block's certified hardness.")] = None,
    block_name: Annotated[str | None, Option(help="The block's serial number.")] = None,
    max_bias_percent: Annotated[float | None, Option(help="Of the certified hardness.")] = None,
    max_repeatability_percent: Annotated[float | None, Option(help="The range, of the mean hardness.")] = None,
    um_per_px: o.UmPerPx = None,
    load: o.Load = None,
    station: o.StationFile = None,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="Add the check to this log, and show the earlier ones.")
    ] = None,
    report: lo.ReportFile = None,
    details: lo.Details = None,
    data: lo.Data = None,
    as_json: o.Json = False,
    jobs: o.Jobs = None,
) -> None:
    """Check bias and repeatability on a reference block."""
    from lineglass.cli import lab
    from lineglass.cli.recipes import hardness_recipe
    from lineglass.hardness.calibration import ReferenceBlock
    from lineglass.lab.block_check import check_block, log_check
    from lineglass.lab.figures import block_figures
    from lineglass.validation import amended

    facts = lo.parse_details(details)
    recipe = hardness_recipe(station, um_per_px, load)
    if recipe.reference_block is None and block_hv is None:
        raise InputError("give --block-hv, or a station file with a [hardness.reference_block] table")
    block = amended(
        recipe.reference_block or ReferenceBlock.model_construct(hv=block_hv or 0),
        hv=block_hv,
        name=block_name,
        max_bias_percent=max_bias_percent,
        max_repeatability_percent=max_repeatability_percent,
    )
    # The tolerances of parts do not apply to the block.
    recipe = recipe.model_copy(update={"min_hv": None, "max_hv": None})
    results = lab.gather_results(paths, recipe, measuring=bool(um_per_px or load), jobs=jobs)
    check = check_block(results, block, getattr(results[-1], "time", None) or lab.now())
    checks = log_check(log, check) if log else [check]
    if as_json:
        print(check.model_dump_json())
    else:
        lab.show_figures(block_figures(check), check, check.notes)
        for earlier in checks[-11:-1]:
            time = earlier.time.astimezone()
            lab.say(f"Earlier: {time:%Y-%m-%d %H:%M}  bias {earlier.bias_percent:+.2f}%  {earlier.outcome}")
    if report:
        from lineglass.lab.report import Report, write_report

        write_report(report, Report(results, lab.now(), "Reference-block check", facts, block_checks=checks, data=data))
    lab.finish(results, succeeded=check.outcome == "passed")
