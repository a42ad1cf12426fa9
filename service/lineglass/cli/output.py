"""Findings as JSON lines, as the rows of a table that grows, and as CSV."""

from collections import Counter
from pathlib import Path

import typer

from lineglass.findings import Findings
from lineglass.station.result import Result

SOURCE_WIDTH = 34


class Printer:
    """Prints each result as it comes."""

    def __init__(self, *, as_json: bool, verdicts: bool = True) -> None:
        self._as_json, self._verdicts = as_json, verdicts
        self._reasons: Counter[str] = Counter()
        self._errors = 0
        self._changed: list[int] = []

    def show(self, findings: Findings) -> None:
        if self._as_json:
            print(findings.as_json(), flush=True)
        else:
            cells = self._cells(findings)
            if not self._reasons:
                typer.secho("  ".join(heading.ljust(len(cell)) for heading, cell in cells.items()).rstrip(), bold=True)
            colour = "red" if findings.error else "green" if self._outcome(findings) == "ok" else "yellow"
            typer.secho("  ".join(map(printable, cells.values())), fg=colour)
        self._reasons[self._outcome(findings)] += 1
        self._errors += findings.error is not None
        if isinstance(findings, Result) and findings.changed:
            self._changed.append(findings.part_id)

    def finish(self, *, strict: bool = True) -> None:
        """Sum up. If `strict`, exit with a failure where any image could not be inspected."""
        if not self._as_json and self._reasons.total() > 1:
            counts = ", ".join(f"{count} {reason}" for reason, count in self._reasons.most_common())
            typer.echo(f"{self._reasons.total()} in all: {counts}")
        if self._changed:
            typer.echo(
                f"The verdict differs from the recording for parts {', '.join(map(str, self._changed))}", err=True
            )
        if self._errors and strict:
            raise typer.Exit(1)

    def _outcome(self, findings: Findings) -> str:
        if self._verdicts or findings.error:
            return findings.reason
        return findings.indentations[0].status if findings.indentations else "none"

    def _cells(self, findings: Findings) -> dict[str, str]:
        cells = {}
        if isinstance(findings, Result):
            cells = {
                "station": f"{findings.station:10}",
                "origin": f"{findings.origin:9}",
                "part": f"{findings.part_id:<6}",
            }
        cells["source"] = Path(findings.source).name.ljust(SOURCE_WIDTH)
        if self._verdicts:
            cells["verdict"] = f"{findings.verdict:7}"
        cells["reason" if self._verdicts else "status"] = f"{self._outcome(findings):{16 if self._verdicts else 6}}"
        cells["ms"] = f"{'' if findings.elapsed_ms is None else f'{findings.elapsed_ms:.1f}':6}"
        cells["findings"] = _describe(findings)
        return cells


def _describe(findings: Findings) -> str:
    words = (
        [f"was {findings.recorded.reason}"]
        if isinstance(findings, Result) and findings.recorded and findings.changed
        else []
    )
    if findings.indentations:
        first, *others = findings.indentations
        lengths, unit = (first.diagonals_um, "µm") if first.diagonals_um else (first.diagonals_px, "px")
        words.append(f"{lengths[0]:.2f} x {lengths[1]:.2f} {unit}{f' (and {len(others)} more)' if others else ''}")
    if findings.score is not None:
        words.append(f"score {findings.score:.3f}")
    words.append(findings.detail)
    if findings.indentations and (rules := findings.indentations[0].failed_rules):
        words.append(f"fails {', '.join(check.rule for check in rules)}")
    return "; ".join(filter(None, words))


def printable(text: str) -> str:
    """A file's name must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
