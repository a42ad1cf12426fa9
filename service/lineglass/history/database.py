"""The SQLite file of a history: its tables, and how it is opened."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from lineglass_drivers.errors import InputError

FILE_NAME = "history.sqlite"
VERSION = 1
BUSY_S = 5.0
WRITE_ERRORS = (sqlite3.Error, OSError)

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_DISK_TROUBLES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)

# Times are microseconds since 1970 in UTC. `body` is the result as published, and never changes; `reason` follows
# the corrections. Each search has an index that also gives its order.
_SCHEMA = """
CREATE TABLE specimens (
    id INTEGER PRIMARY KEY AUTOINCREMENT, collecting INTEGER NOT NULL DEFAULT 0, body TEXT NOT NULL);
CREATE INDEX specimens_collecting ON specimens (id) WHERE collecting;
CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, run TEXT NOT NULL, serial INTEGER NOT NULL,
    part_id INTEGER NOT NULL, name TEXT NOT NULL, reason TEXT NOT NULL, recipe_number INTEGER NOT NULL,
    specimen INTEGER REFERENCES specimens ON DELETE SET NULL, body TEXT NOT NULL);
CREATE UNIQUE INDEX by_serial ON results (run, serial);
CREATE INDEX by_time ON results (time);
CREATE INDEX by_reason ON results (reason, time);
CREATE INDEX rejects ON results (time) WHERE reason != 'ok';
CREATE INDEX by_part ON results (part_id, time, reason);
CREATE INDEX by_name ON results (name, time, reason);
CREATE INDEX by_specimen ON results (specimen, time) WHERE specimen IS NOT NULL;
CREATE TABLE corrections (result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE, body TEXT NOT NULL);
CREATE INDEX corrections_of ON corrections (result);
CREATE TABLE images (result INTEGER PRIMARY KEY REFERENCES results, file TEXT NOT NULL, bytes INTEGER NOT NULL);
CREATE TABLE totals (image_bytes INTEGER NOT NULL);
INSERT INTO totals VALUES (0);
CREATE TRIGGER image_in AFTER INSERT ON images BEGIN UPDATE totals SET image_bytes = image_bytes + new.bytes; END;
CREATE TRIGGER image_out AFTER DELETE ON images BEGIN UPDATE totals SET image_bytes = image_bytes - old.bytes; END;
CREATE TABLE open_runs (run TEXT PRIMARY KEY, station TEXT NOT NULL, last_serial INTEGER NOT NULL);
CREATE TABLE gaps (
    id INTEGER PRIMARY KEY, time INTEGER NOT NULL, run TEXT NOT NULL, what TEXT NOT NULL,
    first_serial INTEGER NOT NULL, last_serial INTEGER, count INTEGER, cause TEXT NOT NULL);
CREATE INDEX gaps_by_time ON gaps (time);
CREATE TABLE recipes (hash TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE model_switches (id INTEGER PRIMARY KEY, recipe_number INTEGER NOT NULL, body TEXT NOT NULL)
"""


class Database(sqlite3.Connection):
    """One thread's connection. Other threads and processes may read and write meanwhile."""

    folder: Path

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("BEGIN IMMEDIATE")
        with self:
            yield


def open_history(folder: Path, *, create: bool = False) -> Database:
    """Raise `InputError` if this is no history, and one of `WRITE_ERRORS` for trouble that may pass."""
    path = folder / FILE_NAME
    if create:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO):
                raise
            raise InputError(f"{folder}: cannot keep a history there: {error.strerror}") from error
    elif not path.is_file():
        raise InputError(f"{folder}: holds no history; `lineglass run --data DIR` keeps one")
    try:
        database = sqlite3.connect(path, BUSY_S, isolation_level=None, check_same_thread=False, factory=Database)
        try:
            database.folder = folder
            _prepare(database, path)
        except BaseException:
            database.close()
            raise
    except sqlite3.Error as error:
        if error.sqlite_errorcode & 0xFF in _DISK_TROUBLES:
            raise
        raise InputError(f"{path}: cannot open the history: {error}") from error
    return database


def microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def time_of(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


def cause_of(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def _prepare(database: Database, path: Path) -> None:
    if _version(database) == 0:
        database.execute("PRAGMA auto_vacuum = INCREMENTAL")
        database.execute("PRAGMA journal_mode = WAL")
        with database.transaction():
            if _version(database) == 0:  # another process may have been quicker
                for statement in _SCHEMA.split(";\n"):
                    database.execute(statement)
                database.execute(f"PRAGMA user_version = {VERSION}")
    if (version := _version(database)) != VERSION:
        raise InputError(f"{path}: its format is version {version}, and this Lineglass reads {VERSION}; upgrade it")
    database.execute("PRAGMA foreign_keys = ON")
    database.execute("PRAGMA synchronous = FULL")  # so that a commit outlasts a power cut too
    database.execute("PRAGMA wal_autocheckpoint = 250")  # a small log leaves a filling disk to the results
    database.execute("PRAGMA journal_size_limit = 2000000")


def _version(database: Database) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
