"""Write CSV that opens properly in Excel."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]], *, decimal_comma: bool = False) -> Iterator[str]:
    """A table as CSV, a line at a time, to be encoded as UTF-8. The first line carries the mark that tells Excel so.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. `decimal_comma` writes semicolons and
    decimal commas, which Excel expects in most of Europe.
    """
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=";" if decimal_comma else ",")

    def line(cells: Sequence[object]) -> str:
        buffer.seek(0)
        buffer.truncate()
        writer.writerow([_cell(value, decimal_comma) for value in cells])
        return buffer.getvalue()

    yield "\ufeff" + line(header)
    yield from map(line, rows)


def write_table(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], *, decimal_comma: bool = False
) -> None:
    """Write `csv_lines` to a file as the rows arrive."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(csv_lines(header, rows, decimal_comma=decimal_comma))


def _cell(value: object, decimal_comma: bool) -> str:
    if value is None:
        return ""
    if isinstance(value, int | float):
        return str(value).replace(".", ",") if decimal_comma else str(value)
    text = str(value)
    # A spreadsheet set to the other delimiter starts a new cell inside the text, whatever the quotes.
    text = re.sub(r"([,;\t\r\n][ \"]*)(?=[=+\-@])", r"\1'", text)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
