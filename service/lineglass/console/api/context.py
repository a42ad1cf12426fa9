"""What the routes share, and the arguments that FastAPI fills in for them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Path, Request
from fastapi.responses import StreamingResponse

from lineglass.console.liaison import Liaison
from lineglass.console.measuring import Bench
from lineglass.console.previews import PreviewCache
from lineglass.console.shelf import Shelf
from lineglass.console.teaching import Classroom
from lineglass.csv_writing import csv_lines
from lineglass.history.database import Database, open_history
from lineglass.history.records import StoredResult
from lineglass.history.search import MAX_ID, get_result
from lineglass.recipe import LoadedRecipe

NEEDS_HISTORY = "this needs a history: start the station with --data DIR, or give it a [history] table"
LINES_A_CHUNK = 200
T = TypeVar("T")


class Console:
    def __init__(self, liaison: Liaison) -> None:
        self.liaison, self.station, self.board = liaison, liaison.station, liaison.board
        self.previews, self.bench, self.classroom = PreviewCache(), Bench(), Classroom()

    @property
    def shelf(self) -> Shelf:
        if self.liaison.shelf is None:
            raise HTTPException(409, NEEDS_HISTORY)
        return self.liaison.shelf

    def history(self) -> closing[Database]:
        return closing(open_history(self.shelf.folder))

    def recipe(self, number: int) -> LoadedRecipe:
        return found(self.board.recipes.get(number), f"recipe {number}")


def found(value: T | None, what: str) -> T:
    if value is None:
        raise HTTPException(404, f"there is no {what}")
    return value


def csv_download(
    name: str, header: Sequence[str], rows: Iterable[Sequence[object]], decimal_comma: bool
) -> StreamingResponse:
    """`name` goes into a header, so it must not be a user's text."""

    def chunks() -> Iterator[str]:
        lines = csv_lines(header, rows, decimal_comma=decimal_comma)
        while chunk := "".join(line for _, line in zip(range(LINES_A_CHUNK), lines, strict=False)):
            yield chunk

    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(chunks(), media_type="text/csv", headers=headers)


async def _console(request: Request) -> Console:
    console: Console = request.app.state.console
    return console


TheConsole = Annotated[Console, Depends(_console)]
PathId = Annotated[int, Path(ge=1, le=MAX_ID)]


def _history(console: TheConsole) -> Iterator[Database]:
    with console.history() as database:
        yield database


History = Annotated[Database, Depends(_history)]


def _result(result_id: PathId, database: History) -> StoredResult:
    return found(get_result(database, result_id), f"result {result_id}")


TheResult = Annotated[StoredResult, Depends(_result)]
