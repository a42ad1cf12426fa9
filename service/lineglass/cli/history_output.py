"""Stored results as the rows of a table."""

from lineglass.cli.output import Printer
from lineglass.findings import Findings
from lineglass.history.records import StoredResult


class HistoryPrinter(Printer):
    """Adds each result's local time, and who corrected it."""

    def _cells(self, findings: Findings) -> dict[str, str]:
        assert isinstance(findings, StoredResult)
        cells = {"time": f"{findings.time.astimezone():%Y-%m-%d %H:%M:%S}", **super()._cells(findings)}
        if findings.corrections:
            cells["findings"] += f"; corrected by {findings.corrections[-1].who}"
        return cells
