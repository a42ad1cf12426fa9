"""Findings as the rows of a spreadsheet: one for each image or part."""

from lineglass.findings import Findings

HEADER = (
    *("source", "verdict", "reason", "detail"),
    *("status", "d1_px", "d2_px", "uncertainty_px", "d1_um", "d2_um", "hv", "hv_uncertainty", "designation"),
    *("calibration", "failed_rules", "score", "defects", "largest_defect_px", "elapsed_ms"),
)


def row_of(findings: Findings) -> list[object]:
    """The cells under `HEADER`. They describe the indentation under test, whose HV is left out if it needs review."""
    cells: dict[str, object] = {name: getattr(findings, name, None) for name in HEADER}
    if findings.indentations:
        first = findings.indentations[0]
        cells |= dict(
            zip(("d1_px", "d2_px", "d1_um", "d2_um"), first.diagonals_px + (first.diagonals_um or ()), strict=False)
        )
        cells |= {"status": first.status, "uncertainty_px": first.uncertainty_px, "calibration": first.calibration}
        cells["failed_rules"] = " ".join(check.rule for check in first.failed_rules)
        if findings.hv:
            cells |= {"hv_uncertainty": first.hv_uncertainty, "designation": first.designation}
    if defects := [region for region in findings.regions or () if region.defect]:
        cells["defects"] = " ".join(region.label for region in defects)
        cells["largest_defect_px"] = max(region.area_px for region in defects)
    return [round(cell, 4) if isinstance(cell, float) else cell for cell in cells.values()]
