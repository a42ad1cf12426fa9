"""How fast a history of a million results answers over HTTP, stores, and exports."""

import statistics
import sys
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from itertools import islice
from pathlib import Path

from lineglass.history.archivist import Archivist
from lineglass.history.database import microseconds
from lineglass.history.retention import used_bytes
from lineglass.history.search import Search, all_results
from lineglass.history.settings import HistorySettings
from lineglass.history.specimens import MAX_READINGS, Specimen, save_specimen
from tests.console.rig import TRIGGERED, ServedStation
from tests.hardness.readings import findings
from tests.history.samples import START, history_of, result

REPEATS = 9
BURST = 5000


def fill(folder, count):
    """Three parts a second. Part ids wrap at 16 bits, except that one id is stuck on every tenth part."""
    with closing(history_of(folder, [])) as database, database.transaction():
        database.execute("PRAGMA cache_size = -400000")
        database.execute(
            """WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :count),
            parts AS (SELECT n, iif(n % 10 = 0, 7, n % 65536) AS part,
                iif(n % 50021 = 0, 'unsure', iif(n % 23 = 0, 'out_of_tolerance', 'ok')) AS reason FROM numbers)
            INSERT INTO results (time, run, serial, part_id, name, reason, recipe_number, body)
            SELECT :start + n * 333333, 'a', n, part, 'frame-' || n, reason, 1,
                json_set(:body, '$.serial', n, '$.part_id', part, '$.reason', reason) FROM parts""",
            {"count": count, "start": microseconds(START), "body": result(1, **dict(findings(700))).as_json()},
        )
    with closing(history_of(folder, [])) as database:
        specimen = save_specimen(database, Specimen(name="full", min_hv=650, max_hv=750))
        database.execute("UPDATE results SET specimen = ? WHERE id <= ?", (specimen, MAX_READINGS))
        return used_bytes(database)


def queries(count):
    middle = (START + timedelta(seconds=count / 6)).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {
        "Newest page": "/api/results",
        "A page half-way back": f"/api/results?after={count // 2}",
        "Rejects before a time": f"/api/results?verdict=reject&until={middle}",
        "A rare reason": "/api/results?reason=unsure",
        "One part id": "/api/results?part=12345",
        "One file name": "/api/results?part=frame-777",
        "A stuck part id, with a reason that it never has": "/api/results?part=7&reason=late",
        "One result": f"/api/results/{count // 3}",
        f"A specimen of {MAX_READINGS} readings, with its figures": "/api/specimens/1",
    }


def main(count=1_000_000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        size_bytes = fill(folder / "data", count)
        print(f"{count:,} hardness results take {size_bytes / 1e9:.1f} GB.\n")
        print("| Request | Median, ms | Worst, ms |\n|---|---|---|")
        with ServedStation(folder, TRIGGERED) as station:
            station.ready()
            for title, path in queries(count).items():
                answers = [station.http.get(path).raise_for_status() for _ in range(REPEATS)]
                times_ms = [1000 * answer.elapsed.total_seconds() for answer in answers]
                print(f"| {title} | {statistics.median(times_ms):.0f} | {max(times_ms):.0f} |")

        burst = [result(serial, **dict(findings(700)), run="b") for serial in range(1, BURST + 1)]
        archivist, started_s = Archivist(HistorySettings(folder=folder / "data"), "line", "b"), time.perf_counter()
        for one in burst:
            archivist.add_result(one)
        archivist.close(60)
        print(f"\nStores {BURST / (time.perf_counter() - started_s):,.0f} results a second.")
        with closing(history_of(folder / "data", [])) as database:
            started_s = time.perf_counter()
            exported = sum(bool(one.as_json()) for one in islice(all_results(database, Search()), 4 * BURST))
            print(f"Exports {exported / (time.perf_counter() - started_s):,.0f} a second.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
