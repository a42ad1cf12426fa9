"""The labelled figures of each kind of lab work, as the terminal and the report both show them."""

from lineglass.lab.block_check import BlockCheck
from lineglass.lab.case_depth import CaseDepth
from lineglass.lab.series import Series

Figures = dict[str, str]


def series_figures(series: Series) -> Figures:
    unit = series.load or "HV"
    figures = {"Readings counted": f"{series.n} of {series.n + len(series.left_out)}"}
    for label, value, style in (
        ("Mean", series.mean_hv, f"{{:.1f}} {unit}"),
        ("Standard deviation", series.standard_deviation_hv, "{:.1f}"),
        ("Lowest", series.lowest_hv, "{:.1f}"),
        ("Highest", series.highest_hv, "{:.1f}"),
        ("Range", series.range_hv, "{:.1f}"),
        ("Lower limit", series.min_hv, "{:g}"),
        ("Upper limit", series.max_hv, "{:g}"),
        ("Out of tolerance", series.out_of_tolerance, "{}"),
        ("Cp", series.cp, "{:.2f}"),
        ("Cpk", series.cpk, "{:.2f}"),
    ):
        if value is not None:
            figures[label] = style.format(value)
    return figures


def case_depth_figures(case: CaseDepth) -> Figures:
    unit = case.traverse.load or "HV"
    figures = {
        case.method: "not determined" if case.depth_mm is None else f"{case.depth_mm:.3f} mm",
        "Limit": f"{case.limit_hv:.4g} {unit}",
        "Readings counted": f"{case.traverse.n} of {len(case.traverse.points)}",
    }
    return figures if case.core_hv is None else figures | {"Core hardness": f"{case.core_hv:.4g} {unit}"}


def block_figures(check: BlockCheck) -> Figures:
    def limit(percent: float | None) -> str:
        return "no limit" if percent is None else f"limit {percent:g}%"

    block = check.block
    return {
        "Outcome": check.outcome,
        "Block": ", ".join(filter(None, [block.name, f"{block.hv:g} {check.load}"])),
        "Readings counted": f"{check.n} of {check.n + len(check.left_out)}",
        "Mean": f"{check.mean_hv:.1f} {check.load}",
        "Bias": f"{check.bias_hv:+.1f} HV, {check.bias_percent:+.2f}% ({limit(block.max_bias_percent)})",
        "Repeatability": f"{check.repeatability_hv:.1f} HV, {check.repeatability_percent:.2f}% "
        f"({limit(block.max_repeatability_percent)})",
    }
