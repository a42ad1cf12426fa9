"""Read a history. Every query walks one index, and stops when its page is full."""

import json
import unicodedata
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field

from lineglass.findings import Findings
from lineglass.history.database import Database, microseconds, time_of
from lineglass.history.records import Gap, StoredResult
from lineglass.judgement import Record
from lineglass.recipe import Recipe
from lineglass_drivers.reasons import Reason, Verdict

EXPORT_PAGE = 500
MAX_ID = 2**63 - 1

_SELECT = (
    "SELECT id, specimen, body, (SELECT file FROM images WHERE result = id), (SELECT json_group_array(json(body))"
    " FROM (SELECT body FROM corrections WHERE result = id ORDER BY rowid)) FROM results"
)


def _zoned(time: datetime) -> datetime:
    if not 1971 <= time.year <= 2999:
        raise ValueError("the year must be from 1971 to 2999")
    return time.astimezone()


Time = Annotated[datetime, AfterValidator(_zoned)]
Id = Annotated[int, Field(ge=0, le=MAX_ID)]


class Search(Record):
    """Results that meet every condition given."""

    model_config = ConfigDict(extra="forbid")

    since: Time | None = None
    """From this time on. Without a zone, it is the station's local time."""
    until: Time | None = None
    """Before this time."""
    verdict: Verdict | None = None
    reason: Reason | None = None
    part: str | None = Field(None, max_length=1000)
    """A part id, or the whole name of an image file, with or without its suffix."""
    specimen: Id | None = None


def name_key(source: str) -> str:
    """A file's name as it is searched for: without folders, suffix or letter case."""
    name = unicodedata.normalize("NFC", source).casefold().replace("\\", "/").rpartition("/")[2]
    stem, dot, suffix = name.rpartition(".")
    return stem if dot and suffix.isalpha() else name


def find_results(
    database: Database, search: Search, limit: int, *, after: int | None = None, newest_first: bool = True
) -> list[StoredResult]:
    """One page. `after` is the id of the last result on the page before."""
    last = database.execute("SELECT time, id FROM results WHERE id = ?", (after,)).fetchone()
    if after is not None and last is None:
        return []
    return _load(database, _keys(database, search, limit, last, newest_first), newest_first)


def all_results(database: Database, search: Search) -> Iterator[StoredResult]:
    """Oldest first. No transaction stays open between pages, so a slow reader holds nothing up."""
    keys = _keys(database, search, EXPORT_PAGE, None, newest_first=False)
    while keys:
        yield from _load(database, keys, newest_first=False)
        keys = _keys(database, search, EXPORT_PAGE, keys[-1], newest_first=False) if keys[EXPORT_PAGE - 1 :] else []


def get_result(database: Database, result_id: int) -> StoredResult | None:
    return next(map(_stored, database.execute(f"{_SELECT} WHERE id = ?", (result_id,))), None)


def id_of(database: Database, run: str, serial: int) -> int | None:
    row = database.execute("SELECT id FROM results WHERE run = ? AND serial = ?", (run, serial)).fetchone()
    return row[0] if row else None


def pictured_results(database: Database, recipe_number: int, limit: int) -> list[StoredResult]:
    """The newest of a recipe's results that still have their image."""
    query = "SELECT time, id FROM images CROSS JOIN results ON id = result WHERE recipe_number = ?"
    keys = database.execute(f"{query} ORDER BY result DESC LIMIT ?", (recipe_number, limit)).fetchall()
    return _load(database, keys, newest_first=True)


def find_gaps(database: Database, search: Search, limit: int = -1) -> list[Gap]:
    """Those noticed within the search's times, newest first."""
    query = f"SELECT {', '.join(Gap.model_fields)} FROM gaps WHERE time >= ? AND time < ? ORDER BY time DESC LIMIT ?"
    return [
        Gap.model_validate(dict(zip(Gap.model_fields, (time_of(time), *rest), strict=True)))
        for time, *rest in database.execute(query, (*_span(search), limit))
    ]


def get_recipe(database: Database, recipe_hash: str) -> Recipe | None:
    row = database.execute("SELECT body FROM recipes WHERE hash = ?", (recipe_hash,)).fetchone()
    return Recipe.model_validate_json(row[0]) if row else None


def _span(search: Search) -> tuple[int, int]:
    return microseconds(search.since) if search.since else 0, microseconds(search.until) if search.until else MAX_ID


def _keys(
    database: Database, search: Search, limit: int, last: tuple[int, int] | None, newest_first: bool
) -> list[tuple[int, int]]:
    """The (time, id) of the next results after `last`."""
    if search.reason and search.verdict and search.reason.verdict != search.verdict:
        return []
    reason = search.reason or (Reason.OK if search.verdict == "accept" else None)
    since, until = _span(search)
    conditions = ["time >= :since AND time < :until"]
    if last:
        since, until = (since, min(until, last[0] + 1)) if newest_first else (max(since, last[0]), until)
        conditions.append(f"(time != :time OR id {'<' if newest_first else '>'} :id)")
    index = "by_time"
    if reason or search.verdict:
        conditions.append("reason = :reason" if reason else "reason != 'ok'")
        index = "by_reason" if reason else "rejects"
    part = (search.part or "").strip()
    part_id = int(part) if part.isdecimal() and int(part) <= MAX_ID else None
    lookups = [("by_part", "part_id = :part_id"), ("by_name", "name = :name")] if part else [(index, "1")]
    if search.specimen is not None:
        lookups = [("by_specimen", f"specimen = :specimen AND {condition}") for _, condition in lookups]

    values: dict[str, object] = {
        "since": since,
        "until": until,
        "reason": reason,
        "specimen": search.specimen,
        "limit": limit,
    }
    values |= {"part_id": part_id, "name": name_key(part), "time": last and last[0], "id": last and last[1]}
    order = "DESC" if newest_first else "ASC"
    keys = {
        key
        for index, condition in lookups
        for key in database.execute(
            f"SELECT time, id FROM results INDEXED BY {index} WHERE {' AND '.join([condition, *conditions])}"
            f" ORDER BY time {order}, id {order} LIMIT :limit",
            values,
        )
    }
    return sorted(keys, reverse=newest_first)[:limit]


def _load(database: Database, keys: list[tuple[int, int]], newest_first: bool) -> list[StoredResult]:
    ids = json.dumps([result_id for _, result_id in keys])
    rows = database.execute(f"{_SELECT} WHERE id IN (SELECT value FROM json_each(?))", (ids,)).fetchall()
    return sorted(map(_stored, rows), key=lambda result: (result.time, result.id), reverse=newest_first)


def _stored(row: tuple[Any, ...]) -> StoredResult:
    result_id, specimen, body, image, corrections = row
    fields = json.loads(body) | {"id": result_id, "specimen": specimen, "image": image}
    if corrections := json.loads(corrections):
        fields |= {**corrections[-1]["findings"], "original": Findings.model_validate(fields)}
        fields["corrections"] = corrections
    return StoredResult.model_validate(fields)
