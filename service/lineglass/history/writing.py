"""Add to a history. The caller holds the transaction."""

from datetime import UTC, datetime

from lineglass.history.database import Database, microseconds
from lineglass.history.records import Correction, Gap, ImageFile
from lineglass.history.search import name_key
from lineglass.history.specimens import collecting_specimen
from lineglass.recipe import LoadedRecipe
from lineglass.station.result import Result


def add_result(database: Database, result: Result, specimen: int | None = None) -> int:
    """Return its id."""
    row = (microseconds(result.time), result.run, result.serial, result.part_id, name_key(result.source))
    cursor = database.execute(
        "INSERT INTO results (time, run, serial, part_id, name, reason, recipe_number, specimen, body)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*row, result.reason.value, result.recipe_number, specimen, result.as_json()),
    )
    return int(cursor.lastrowid or 0)


def begin_run(database: Database, station: str, run: str) -> None:
    """Also record a gap after each earlier run of this station that never reached `end_run`."""
    unended = "SELECT run, last_serial FROM open_runs WHERE station = ? AND run != ?"
    for earlier, last_serial in database.execute(unended, (station, run)).fetchall():
        cause = "the run ended without closing its history, so later results may be missing"
        _add_gap(database, earlier, "results", last_serial + 1, None, None, cause)
        database.execute("DELETE FROM open_runs WHERE run = ?", (earlier,))
    database.execute("INSERT OR IGNORE INTO open_runs VALUES (?, ?, 0)", (run, station))


def add_published(database: Database, result: Result, cause: str) -> int:
    """Store the next result of a run. Return how many before it are missing, which become a gap with `cause`."""
    missing = _advance(database, result.run, result.serial - 1, cause)
    add_result(database, result, collecting_specimen(database) if result.indentations is not None else None)
    database.execute("UPDATE open_runs SET last_serial = ? WHERE run = ?", (result.serial, result.run))
    return missing


def end_run(database: Database, run: str, last_serial: int, cause: str) -> None:
    _advance(database, run, last_serial, cause)
    database.execute("DELETE FROM open_runs WHERE run = ?", (run,))


def add_image(database: Database, run: str, serial: int, image: ImageFile) -> bool:
    """Return False if the history has no such result."""
    insert = "INSERT INTO images SELECT id, ?, ? FROM results WHERE run = ? AND serial = ?"
    return database.execute(insert, (*image, run, serial)).rowcount > 0


def add_missing_image(database: Database, run: str, serial: int, cause: str) -> None:
    """Losses from one cause make one gap, until an image is stored again."""
    extended = database.execute(
        "UPDATE gaps SET first_serial = min(first_serial, :serial), last_serial = max(last_serial, :serial),"
        " count = count + 1 WHERE id = (SELECT max(id) FROM gaps) AND (run, what, cause) = (:run, 'images', :cause)"
        " AND NOT EXISTS (SELECT 1 FROM images JOIN results ON results.id = result WHERE results.run = :run"
        " AND serial > gaps.last_serial AND result = (SELECT max(result) FROM images))",
        {"run": run, "serial": serial, "cause": cause},
    )
    if not extended.rowcount:
        _add_gap(database, run, "images", serial, serial, 1, cause)


def add_correction(database: Database, result_id: int, correction: Correction) -> None:
    database.execute("INSERT INTO corrections VALUES (?, ?)", (result_id, correction.model_dump_json()))
    database.execute("UPDATE results SET reason = ? WHERE id = ?", (correction.findings.reason.value, result_id))


def add_recipe(database: Database, loaded: LoadedRecipe) -> None:
    database.execute("INSERT OR IGNORE INTO recipes VALUES (?, ?)", (loaded.hash, loaded.recipe.model_dump_json()))


def _advance(database: Database, run: str, serial: int, cause: str) -> int:
    row = database.execute("SELECT last_serial FROM open_runs WHERE run = ?", (run,)).fetchone()
    missing = max(0, serial - int(row[0])) if row else 0
    if missing:
        _add_gap(database, run, "results", row[0] + 1, serial, missing, cause)
    return missing


def _add_gap(
    database: Database, run: str, what: str, first_serial: int, last_serial: int | None, count: int | None, cause: str
) -> None:
    database.execute(
        f"INSERT INTO gaps ({', '.join(Gap.model_fields)}) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (microseconds(datetime.now(UTC)), run, what, first_serial, last_serial, count, cause),
    )
