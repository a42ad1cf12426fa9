"""Start one process of a station: the role is the argument, and the plan is the first line of standard input."""

import importlib
import logging
import os
import sys
import time

from lineglass.children import read_orders
from lineglass.station.messages import Fatal
from lineglass.station.node import ORPHAN_GRACE_S, SUPERVISOR, Node, Plan
from lineglass_drivers.errors import InputError

GIL_SLICE_S = 0.0005  # Python's default lets a busy thread hold a frame back for 5 ms


def main(role: str) -> None:
    logging.basicConfig(format=f"lineglass {role}: %(message)s")
    sys.setswitchinterval(GIL_SLICE_S)
    node = Node(Plan.model_validate_json(read_orders()))
    try:
        importlib.import_module(f"{__package__}.{role}").main(node)
    except InputError as error:
        node.send(SUPERVISOR, Fatal(key=node.plan.key, error=str(error)))
        time.sleep(ORPHAN_GRACE_S)
    os._exit(0)  # tearing down Numba and the drivers' threads takes time and saves nothing


if __name__ == "__main__":
    main(sys.argv[1])
