"""Ports for the tests' servers."""

import itertools
import os

from lineglass.ports import bind_problem

# Below the range that systems hand out, from which a station's own sockets could take one before it is bound.
_CANDIDATES = itertools.islice(itertools.cycle(range(20_000, 30_000)), 500 * (os.getpid() % 20), None)


def free_port():
    return next(port for port in _CANDIDATES if bind_problem("127.0.0.1", port) is None)
