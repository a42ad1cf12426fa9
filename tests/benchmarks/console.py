"""What five open pages add to the verdict's latency, and how soon a result is on the disk.

Open and closed pages take turns on one running station, so that other load weighs on both alike. The pages are
threads that make the Live page's requests, as browsers on other computers would; `--chromium` opens real ones here.
"""

import statistics
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path

import httpx

from lineglass.history.database import open_history, time_of
from tests.console.rig import CHROMIUM, ServedStation
from tests.station.rig import CONFIG, wait_for

PAGES, FPS = 5, 10


@contextmanager
def polling_pages(url):
    done = threading.Event()

    def poll(client):
        fetched = set()
        with client:
            while not done.wait(0.2):
                live = client.get("/api/live").json()
                for serial in {one["serial"] for one in (live["result"], *live["rejects"])} - fetched:
                    client.get(f"/api/live/pictures/{serial}")
                    fetched.add(serial)

    clients = [httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60) for _ in range(PAGES)]
    threads = [threading.Thread(target=poll, args=[client]) for client in clients]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


@contextmanager
def chromium_pages(url):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        for _ in range(PAGES):
            (page := browser.new_page()).goto(url)
            page.locator(".frame svg").wait_for()
        yield


def watch(station, pages, turn_s):
    """The latencies of one turn, and the share of a core that the console took."""
    console = station.member("console")
    with pages:
        time.sleep(0.5)
        seen = len(station.results)
        console.cpu_percent()
        time.sleep(turn_s)
        return [result["latency_ms"] for result in station.results[seen:]], console.cpu_percent()


def storing_delays_ms(station, count=30):
    with closing(open_history(station.data)) as database:

        def newest():
            return database.execute("SELECT max(time) FROM results").fetchone()[0]

        for _ in range(count):
            before = newest()
            query = "SELECT min(time) FROM results WHERE time > ?"
            stored = wait_for(lambda before=before, query=query: database.execute(query, (before,)).fetchone()[0])
            yield 1000 * (datetime.now(UTC) - time_of(stored)).total_seconds()


def main():
    open_pages, turn_count, turn_s = (chromium_pages, 2, 6) if "--chromium" in sys.argv else (polling_pages, 8, 3)
    with (
        tempfile.TemporaryDirectory() as name,
        ServedStation(Path(name), CONFIG / "microscope.toml", "--fps", FPS) as station,
    ):
        station.ready().next_accept()
        turns = {0: [], PAGES: []}
        for _ in range(turn_count):
            turns[0].append(watch(station, nullcontext(), turn_s))
            turns[PAGES].append(watch(station, open_pages(station.url), turn_s))
        delays_ms = list(storing_delays_ms(station))
    print("| Pages | Parts | Median latency, ms | 95th percentile, ms | Console, % of a core |\n|---|---|---|---|---|")
    for pages, watched in turns.items():
        latencies = [latency for turn, _ in watched for latency in turn]
        median, late = statistics.median(latencies), statistics.quantiles(latencies, n=20)[-1]
        cpu = statistics.mean(cpu for _, cpu in watched)
        print(f"| {pages} | {len(latencies)} | {median:.1f} | {late:.1f} | {cpu:.0f} |")
    print(f"\nVerdict to commit: median {statistics.median(delays_ms):.0f} ms, worst {max(delays_ms):.0f} ms.")


if __name__ == "__main__":
    main()
