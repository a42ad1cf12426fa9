"""Read CSV files and numbers as people and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from lineglass_drivers.errors import InputError

MAX_TABLE_BYTES = 10_000_000
MAX_TITLE_ROWS = 50

Column = str | tuple[str, ...]
"""A column's name, or its name followed by the other headings that mean the same."""

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[., '’])\d{3}((?P=group)\d{3})*(?P<fraction>(?!(?P=group))[.,]\d+)?")  # noqa: RUF001
T = TypeVar("T")


def number_meanings(text: str) -> dict[str, float]:
    """What `text` is worth under each decimal mark that fits it: `1,250` gives `{",": 1.25, ".": 1250.0}`."""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    meanings = {}
    plain, grouped = _NUMBER.fullmatch(text), _GROUPED.fullmatch(text)
    for mark, other in (".,", ",."):
        if plain and other not in text:
            meanings[mark] = float(text.replace(",", "."))
        elif grouped and grouped["group"] != mark and (grouped["fraction"] or mark)[0] == mark:
            meanings[mark] = float(text.replace(grouped["group"], "").replace(",", "."))
    return {mark: value for mark, value in meanings.items() if math.isfinite(value)}


def parse_number(text: str, decimal_mark: str | None = ".") -> float:
    """Read a number with a decimal point or comma.

    `1.250` and `1,250` can each mean two things. They are read only where their mark is `decimal_mark`.
    """
    meanings = number_meanings(text)
    values = sorted(set(meanings.values()))
    if not values:
        raise InputError(f"{text!r} is not a number")
    if len(values) == 1:
        return values[0]
    if decimal_mark and decimal_mark in text:
        return meanings[decimal_mark]
    raise InputError(f"{text!r} could be {values[0]:g} or {values[1]:g}: write {values[0]:.4f} or {values[1]:g}")


@dataclass(frozen=True)
class Row:
    file: str
    line: int
    cells: dict[str, str]
    """The trimmed text of each wanted column that the file has."""
    decimal_mark: str | None
    """The mark that this file's numbers use, where it can be told."""

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {problem}")

    def text(self, column: str) -> str:
        """The cell's text, which must not be empty."""
        if not self.cells.get(column):
            raise self.error(f"{column} is empty")
        return self.cells[column]

    def parse(self, column: str, parser: Callable[[str], T]) -> T:
        """Read a cell with `parser`, adding its place to any `InputError`."""
        text = self.text(column)
        try:
            return parser(text)
        except InputError as error:
            raise self.error(f"{column}: {error}") from error

    def number(self, column: str) -> float:
        return self.parse(column, lambda text: parse_number(text, self.decimal_mark))


def read_table(path: Path, *required: Column, optional: Sequence[Column] = ()) -> list[Row]:
    """Read a CSV file; see `parse_table`."""
    return parse_table(table_bytes(path), str(path), *required, optional=optional)


def table_bytes(path: Path) -> bytes:
    """A file's contents, up to just past the limit that `parse_table` sets."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def parse_table(data: str | bytes, name: str, *required: Column, optional: Sequence[Column] = ()) -> list[Row]:
    """The rows under the first line that names every required column; `name` is for messages.

    Cells are separated by commas, semicolons or tabs. Headings match whatever their case and punctuation, so
    `Depth (mm)` is `depth_mm`. Title rows, blank rows, repeated headers and other columns are passed over.
    """
    text = _as_text(data, name)
    headings = {_heading(alias): _names(column)[0] for column in (*required, *optional) for alias in _names(column)}
    delimiter, header_line, header = _find_header(text, name, headings, [_names(column)[0] for column in required])
    places: dict[str, int] = {}
    for place, cell in enumerate(header):
        column = headings.get(_heading(cell))
        if column and places.setdefault(column, place) != place:
            raise InputError(f"{name}, line {header_line}: {header[places[column]]!r} and {cell!r} both give {column}")

    width = max(place for place, cell in enumerate(header) if cell) + 1
    found = []
    for line, cells in _records(text, name, delimiter, strict=True):
        if line <= header_line or cells == header:
            continue
        # An unquoted decimal comma splits a cell in two and shifts the rest.
        if delimiter == "," and any(cells[width:]):
            raise InputError(
                f"{name}, line {line}: {','.join(cells)!r} has more cells than the header's {width}; "
                "name every column, and put quotes round values that hold a comma"
            )
        found.append((line, {column: cells[place] if place < len(cells) else "" for column, place in places.items()}))
    if not found:
        raise InputError(f"{name}: no rows under the header on line {header_line}")
    mark = _decimal_mark({cell for _, row in found for cell in row.values()}, delimiter)
    return [Row(name, line, row, mark) for line, row in found]


def _as_text(data: str | bytes, name: str) -> str:
    if len(data) > MAX_TABLE_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_TABLE_BYTES // 1_000_000} MB for a table")
    try:
        return data.removeprefix("\ufeff") if isinstance(data, str) else data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1  # type: ignore[arg-type]
        raise InputError(f'{name}, line {line}: not UTF-8 text; save the file as "CSV UTF-8"') from error


def _names(column: Column) -> tuple[str, ...]:
    return (column,) if isinstance(column, str) else column


def _heading(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold().replace("μ", "u"))


def _records(text: str, name: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, with its line number."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for record in reader:
            if record and any(cells := [cell.strip() for cell in record]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: unbalanced quotes or an overlong cell ({error})") from error


def _find_header(text: str, name: str, headings: dict[str, str], required: list[str]) -> tuple[str, int, list[str]]:
    """The delimiter, line number and cells of the row that names the most columns, the required among them."""
    candidates = [
        ({headings.get(_heading(cell), "") for cell in cells} - {""}, delimiter, line, cells)
        for delimiter in ",;\t"
        for line, cells in islice(_records(text, name, delimiter, strict=False), MAX_TITLE_ROWS + 1)
    ]
    if not candidates:
        raise InputError(f"{name}: the file is empty")
    named, delimiter, line, cells = max(
        candidates, key=lambda row: (row[0] >= set(required), len(row[0]), len(row[3]), -row[2])
    )
    if not named or not named >= set(required):
        missing = " and ".join(column for column in required if column not in named) or " or ".join(headings)
        raise InputError(f"{name}: no column named {missing}; line {line} has {', '.join(cells)[:200]!r}")
    # One column has no delimiter, so a comma in it is a decimal comma.
    return "\t" if len(cells) == 1 else delimiter, line, cells


def _decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The mark in those numbers that can be read only one way. Failing any, comma-separated files use points."""
    marks = {mark for cell in cells if len(meanings := number_meanings(cell)) == 1 for mark in meanings}
    if not marks and delimiter == ",":
        return "."
    return marks.pop() if len(marks) == 1 else None
