"""A real `lineglass run` process, with a plain subscriber and a plain Modbus client beside it."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import zmq
from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException

from lineglass_drivers.cameras.settings import SimulatedSettings
from lineglass_drivers.cameras.simulated_parts import truth_of
from tests.ports import free_port

LINEGLASS = [sys.executable, "-m", "lineglass"]
CONFIG = Path(__file__).resolve().parents[2] / "config"
PATIENCE_S = 120
READY, FAULT, OVERRUN, SIMULATED, ALARM = 1, 2, 4, 8, 16
POOL = 8
HARDNESS = '[hardness]\num_per_px = 0.2\nload = "HV1"\nmin_hv = 650\nmax_hv = 750\n'


def lineglass(*arguments, **options):
    command = [*LINEGLASS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=500, check=False, **options)


def lines_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def wait_for(condition, what="", patience_s=PATIENCE_S):
    until_s = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < until_s, f"gave up waiting for {what or condition}"
        time.sleep(0.005)
    return value


def simulated_station(camera="", tables="", top=""):
    """A hardness station whose camera repeats a few small scenes of known hardness."""
    return f'{top}\n[camera]\nkind = "simulated"\nsize = [480, 480]\npool = {POOL}\n{camera}\n{HARDNESS}{tables}'


def at_python_start(folder, code):
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(folder)}


def is_bad(result):
    return truth_of(SimulatedSettings(pool=POOL), int(re.search(r"sim-(\d+)", result["source"])[1])).bad


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


class RunningStation:
    def __init__(self, folder, station, *options, env=None, prefix=()):
        """`station` is a station file, or the text of one."""
        if isinstance(station, str):
            (folder / "station.toml").write_text(station)
            station = folder / "station.toml"
        self.endpoint = f"tcp://127.0.0.1:{free_port()}"
        self.results, self.published, self.statuses = [], [], []
        self._log = folder / f"log-{time.monotonic_ns()}.txt"
        command = [*prefix, *LINEGLASS, "run", station, "--json", "--publish", self.endpoint, *options]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=subprocess.PIPE, stderr=log, env={**os.environ, **(env or {})}
            )
        self._threads = [threading.Thread(target=target, daemon=True) for target in (self._read, self._subscribe)]
        for thread in self._threads:
            thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        if "PYTEST_CURRENT_TEST" in os.environ:  # a benchmark prints only its tables
            print(self.log, file=sys.stderr)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def status(self):
        return self.statuses[-1] if self.statuses else {"ready": False}

    def until(self, condition, what=""):
        def holds():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, f"the station ended:\n{self.log}"
            return value

        return wait_for(holds, what)

    def ready(self):
        self.until(lambda: self.status["ready"], "the station to be ready")
        return self

    def next_accept(self):
        seen = len(self.results)
        self.until(lambda: any(result["verdict"] == "accept" for result in self.results[seen:]), "an accept")

    def member(self, name):
        return psutil.Process(self.status["processes"][name]["pid"])

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()

    def wait(self):
        try:
            return self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
            for thread in self._threads:
                thread.join()
            self.process.stdout.close()

    def _read(self):
        for line in self.process.stdout:
            self.results.append(json.loads(line))

    def _subscribe(self):
        with zmq.Context() as context, context.socket(zmq.SUB) as socket:
            socket.linger, socket.reconnect_ivl = 0, 10
            socket.subscribe(b"")
            socket.connect(self.endpoint)
            while (waiting := socket.poll(200)) or self.process.poll() is None:
                if waiting:
                    topic, body = socket.recv_multipart()
                    {b"result": self.published, b"status": self.statuses}[topic].append(json.loads(body))


class Shown(NamedTuple):
    heartbeat: int
    status: int
    result_id: int
    verdict: int
    reason: int
    part_id: int
    boot_id: int
    recipe: int


class Plc:
    def __init__(self):
        self.port = free_port()
        self.options = "--modbus", f"127.0.0.1:{self.port}"
        self.taken = []
        self._client = ModbusTcpClient("127.0.0.1", port=self.port, timeout=30, retries=0)

    def close(self):
        self._client.close()

    def read(self):
        try:
            return Shown(*self._client.read_holding_registers(0, count=8, device_id=1).registers)
        except (ModbusException, OSError):
            self.close()
            time.sleep(0.05)
            return Shown(*[0] * 8)

    def write(self, register, *values):
        try:
            self._client.write_registers(register, list(values), device_id=1)
        except (ModbusException, OSError):
            self.close()

    def arm(self):
        wait_for(lambda: self.write(100, 0, 0) or self.read().status & READY, "the ready bit")

    def take(self):
        """Acknowledge the result on show, if there is one."""
        if (shown := self.read()).result_id:
            self.taken.append(shown)
            self.write(100, shown.result_id)
        return shown if shown.result_id else None

    def inspect(self, part_id):
        self.write(101, part_id)
        return wait_for(self.take, f"the result for part {part_id}")
