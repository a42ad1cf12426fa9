"""Workers on another host, played by a network namespace that the test makes."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from lineglass.station.keys import make_keys
from tests.ports import free_port
from tests.station.rig import (
    LINEGLASS,
    PATIENCE_S,
    RunningStation,
    at_python_start,
    is_bad,
    lineglass,
    simulated_station,
)

STATION_ADDRESS, WORKER_ADDRESS = "10.231.7.1", "10.231.7.2"


def ip(*words):
    subprocess.run(["ip", *" ".join(words).split()], check=True, capture_output=True)


@pytest.fixture
def hosts():
    """Two namespaces joined by a cable and by nothing else."""
    names = [f"lineglass-{os.getpid()}-{side}" for side in ("station", "worker")]
    try:
        for name in names:
            ip("netns add", name)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs iproute2 and the right to make network namespaces")
    try:
        ip("-n", names[0], "link add cable type veth peer name cable netns", names[1])
        for name, address in zip(names, (STATION_ADDRESS, WORKER_ADDRESS), strict=True):
            ip("-n", name, f"address add {address}/30 dev cable")
            ip("-n", name, "link set cable up")
            ip("-n", name, "link set lo up")
        yield names
    finally:
        for name in names:
            ip("netns delete", name)


def remote_station(endpoint):
    return simulated_station("fps = 10", f'[remote]\nendpoint = "{endpoint}"\nkeys = "keys/station"', "workers = 0")


@contextmanager
def worker(host, endpoint, keys):
    with subprocess.Popen(["ip", "netns", "exec", host, *LINEGLASS, "worker", endpoint, "--keys", keys]) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_worker_joins_loses_its_cable_comes_back_and_leaves(tmp_path, hosts):
    endpoint, (_, keys) = f"tcp://{STATION_ADDRESS}:5600", make_keys(tmp_path / "keys")

    def next_loss():
        seen = len(station.results)
        station.until(lambda: [result["reason"] for result in station.results[seen:]].count("lost") > 10, "losses")

    with RunningStation(tmp_path, remote_station(endpoint), prefix=["ip", "netns", "exec", hosts[0]]) as station:
        with worker(hosts[1], endpoint, keys):
            station.next_accept()
            ip("-n", hosts[1], "link set cable down")
            next_loss()
            station.until(lambda: "no worker is ready" in station.log)
            ip("-n", hosts[1], "link set cable up")
            station.next_accept()
        next_loss()
        with worker(hosts[1], endpoint, keys):
            station.next_accept()
        wrong = [*LINEGLASS, "worker", endpoint, "--keys", make_keys(tmp_path / "other")[1]]
        assert subprocess.run(["ip", "netns", "exec", hosts[1], *wrong], timeout=120, check=False).returncode == 1
    assert [result["frame"] for result in station.results] == list(range(len(station.results)))
    assert not any(is_bad(result) for result in station.results if result["verdict"] == "accept")


def test_a_wrong_key_on_either_side_is_refused_by_name(tmp_path):
    endpoint, (_, keys) = f"tcp://127.0.0.1:{free_port()}", make_keys(tmp_path / "keys")
    _, other = make_keys(tmp_path / "other")
    with RunningStation(tmp_path, remote_station(endpoint)) as station:
        assert "not this station's key" in lineglass("worker", endpoint, "--keys", other).stderr
        shutil.copy(keys / "station.key", other)
        assert "does not know this worker's key" in lineglass("worker", endpoint, "--keys", other).stderr
    assert station.results == []


def test_keys_are_checked_without_an_event_loop_that_can_watch_sockets(tmp_path):
    """Windows' default loop cannot."""
    like_windows = "import asyncio\nasyncio.SelectorEventLoop.add_reader = asyncio.AbstractEventLoop.add_reader\n"
    endpoint, (_, keys) = f"tcp://127.0.0.1:{free_port()}", make_keys(tmp_path / "keys")
    _, other = make_keys(tmp_path / "other")
    shutil.copy(keys / "station.key", other)
    with RunningStation(tmp_path, remote_station(endpoint), env=at_python_start(tmp_path, like_windows)) as station:
        command = [*LINEGLASS, "worker", endpoint, "--keys", other]
        refused = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, check=False)
    assert "does not know this worker's key" in refused.stderr
    assert station.results == []
