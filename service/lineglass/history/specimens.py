"""Specimens: named groups of hardness results, with what is to be made of them."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, PositiveFloat, StringConstraints

from lineglass.hardness.calibration import ReferenceBlock
from lineglass.history.database import Database
from lineglass.judgement import Record
from lineglass_drivers.errors import InputError

MAX_READINGS = 500

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Specimen(Record):
    model_config = ConfigDict(extra="forbid")  # a mistyped limit must not pass for no limit

    name: Name
    kind: Literal["series", "CHD", "NHD", "block"] = "series"
    """A series of like readings, a traverse for case depth, or a reference block."""
    note: str = Field("", max_length=2000)
    """For the head of the report: the order, the material, the customer."""
    collecting: bool = False
    """The station's new hardness results join it. Only one specimen collects at a time."""
    min_hv: PositiveFloat | None = None
    max_hv: PositiveFloat | None = None
    depths: str = Field("", max_length=100_000)
    """Of a traverse, in mm: one for each reading in order, or the text of a CSV file with a `depth_mm` column."""
    limit_hv: PositiveFloat | None = None
    """For CHD, in place of 550."""
    core_hv: PositiveFloat | None = None
    """For NHD. By default the mean of the three deepest readings."""
    block: ReferenceBlock | None = None


class StoredSpecimen(Specimen):
    id: int
    readings: int


def list_specimens(database: Database, limit: int, *, up_to: int, named: str = "") -> list[StoredSpecimen]:
    """Newest first, from the id `up_to` back. `named` is any part of the name, in any letter case."""
    database.create_function("casefold", 1, str.casefold)  # SQLite's lower() knows only ASCII
    rows = database.execute(
        "SELECT id, collecting, body, (SELECT count(*) FROM results WHERE specimen = specimens.id) FROM specimens"
        " WHERE id <= ? AND instr(casefold(json_extract(body, '$.name')), ?) ORDER BY id DESC LIMIT ?",
        (up_to, named.casefold(), limit),
    )
    return [
        StoredSpecimen(**{**dict(Specimen.model_validate_json(body)), "collecting": collecting}, id=id, readings=count)
        for id, collecting, body, count in rows
    ]


def get_specimen(database: Database, specimen_id: int) -> StoredSpecimen | None:
    return next((one for one in list_specimens(database, 1, up_to=specimen_id) if one.id == specimen_id), None)


def save_specimen(database: Database, specimen: Specimen, specimen_id: int | None = None) -> int:
    """Add it, or replace the one with that id. Return its id."""
    with database.transaction():
        if specimen.collecting:
            database.execute("UPDATE specimens SET collecting = 0 WHERE collecting")
        cursor = database.execute(
            "INSERT INTO specimens VALUES (?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET collecting = excluded.collecting, body = excluded.body",
            (specimen_id, specimen.collecting, specimen.model_dump_json(exclude={"collecting"})),
        )
    return specimen_id or int(cursor.lastrowid or 0)


def remove_specimen(database: Database, specimen_id: int) -> None:
    """Its results stay in the history."""
    database.execute("DELETE FROM specimens WHERE id = ?", (specimen_id,))


def file_result(database: Database, result_id: int, specimen_id: int | None) -> None:
    """Put a result under a specimen, or under none."""
    if specimen_id is not None:
        check_room(database, specimen_id)
    database.execute("UPDATE results SET specimen = ? WHERE id = ?", (specimen_id, result_id))


def check_room(database: Database, specimen_id: int) -> None:
    if _readings(database, specimen_id) >= MAX_READINGS:
        raise InputError(f"a specimen holds at most {MAX_READINGS} readings; start another")


def collecting_specimen(database: Database) -> int | None:
    """The one that the next reading joins. One that has filled up stops collecting."""
    row = database.execute("SELECT id FROM specimens WHERE collecting").fetchone()
    if row and _readings(database, row[0]) >= MAX_READINGS:
        database.execute("UPDATE specimens SET collecting = 0 WHERE collecting")
        return None
    return row[0] if row else None


def _readings(database: Database, specimen_id: int) -> int:
    return int(database.execute("SELECT count(*) FROM results WHERE specimen = ?", (specimen_id,)).fetchone()[0])
