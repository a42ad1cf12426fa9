"""Stored results as the rows of a spreadsheet."""

from lineglass import findings_table
from lineglass.history.records import StoredResult

_TRACE = ("id", "part_id", "station", "origin", "run", "serial", "recipe", "recipe_hash", "model_hash", "version")

HEADER = ("time", *_TRACE, *findings_table.HEADER, "latency_ms", "image", "original_verdict", "corrected_by", "why")


def row_of(result: StoredResult) -> list[object]:
    last = result.corrections[-1] if result.corrections else None
    return [
        result.time.astimezone().isoformat(" ", "milliseconds"),
        *(getattr(result, name) for name in _TRACE),
        *findings_table.row_of(result),
        result.latency_ms,
        result.image,
        *((result.original.verdict, last.who, last.why) if result.original and last else (None, None, None)),
    ]
