"""Remember across restarts which files of a watched folder have their verdict."""

import os
import sqlite3
from collections.abc import Mapping
from pathlib import Path

from lineglass_drivers.cameras.folder.scanning import Stamp
from lineglass_drivers.errors import InputError
from lineglass_drivers.state import state_path

VERSION = 1


def default_ledger_path(folder: Path) -> Path:
    return state_path("watched", folder, ".sqlite")


class Ledger:
    """Files that vanish stay on record: a share that drops out looks just like a folder that was emptied."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None

    def read(self) -> dict[str, Stamp] | None:
        """The measured files by their path within the folder, or None if nothing was ever recorded."""
        database = self._connect()
        [version] = database.execute("PRAGMA user_version").fetchone()
        if version == 0 and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            return None
        if version != VERSION:
            raise InputError(f"{self.path}: not a ledger of watched files that this Lineglass can read")
        rows = database.execute("SELECT name, size, modified_ns FROM measured")
        return {os.fsdecode(name): Stamp(size, modified_ns) for name, size, modified_ns in rows}

    def record(self, files: Mapping[str, Stamp]) -> None:
        with self._connect() as database:
            database.execute("BEGIN")
            database.execute("CREATE TABLE IF NOT EXISTS measured (name BLOB PRIMARY KEY, size INT, modified_ns INT)")
            database.execute(f"PRAGMA user_version = {VERSION}")
            rows = ((os.fsencode(name), *stamp) for name, stamp in files.items())
            database.executemany("INSERT OR REPLACE INTO measured VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _connect(self) -> sqlite3.Connection:
        if not self._connection:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        return self._connection
