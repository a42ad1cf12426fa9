"""How long a result takes from `post` to the PLC's end of each protocol."""

import statistics
import time

import pytest

from lineglass_drivers.plc.words import PlcWords
from lineglass_drivers.reasons import Reason
from tests.drivers.plc import peers
from tests.drivers.plc.support import Station, until

PARTS = 500
PEERS = {"Modbus TCP": "RawModbus", "Line": "Line", "OPC UA": "OpcUa", "S7": "S7", "Logix": "Logix"}


def measure(plc):
    """Milliseconds until `post` returns, and until the peer has read the result, for each part."""
    posted_ms, read_ms = [], []
    with Station(plc.settings) as station:
        station.arm(plc)
        for part_id in range(1, PARTS + 1):
            start_s = time.perf_counter()
            station.link.post(part_id, Reason.OK, 1.0, None)
            posted_ms.append((time.perf_counter() - start_s) * 1000)
            while not (words := plc.read()).result_id:
                time.sleep(0)
            read_ms.append((time.perf_counter() - start_s) * 1000)
            plc.write(PlcWords(acknowledge=words.result_id))
            until(plc.read, lambda words: not words.result_id)
        plc.reconnect()
    return posted_ms, read_ms


def main():
    print("| Protocol | `post`, median ms | 99th percentile | Read by the peer, median ms | 99th percentile |")
    print("|---|---|---|---|---|")
    for name, peer in PEERS.items():
        try:
            with getattr(peers, peer)() as plc:
                cuts = [statistics.quantiles(times, n=100) for times in measure(plc)]
            print(f"| {name} |", *(f"{cut[49]:.2f} | {cut[98]:.2f} |" for cut in cuts))
        except pytest.skip.Exception as absent:
            print(f"| {name} | {absent} |")


if __name__ == "__main__":
    main()
