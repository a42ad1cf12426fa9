"""Results with chosen values, and a history that holds them."""

from datetime import UTC, datetime, timedelta

from lineglass.history.database import open_history
from lineglass.history.writing import add_result
from lineglass.station.result import Result

START = datetime(2027, 1, 1, tzinfo=UTC)


def result(serial, **fields):
    usual = {
        "source": f"frame-{serial}",
        "reason": "ok",
        "part_id": serial,
        "latency_ms": 10,
        "time": START + timedelta(seconds=serial),
        "station": "line",
        "run": "a",
        "origin": "camera",
        "frame": serial,
        "recipe": "line",
        "recipe_number": 1,
        "recipe_hash": "0" * 16,
        "version": "1",
    }
    return Result(serial=serial, **usual | fields)


def history_of(folder, results):
    database = open_history(folder, create=True)
    with database.transaction():
        for one in results:
            add_result(database, one)
    return database
