"""Inspect many files, in order: in this process, on all local cores, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from ctypes import Array, c_char
from functools import lru_cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import cv2

from lineglass.cluster import map_on_cluster
from lineglass.findings import Findings, failure
from lineglass.inspection import Inspector
from lineglass.overlay import draw_findings, jpeg_of
from lineglass.recipe import LoadedRecipe
from lineglass.threads import available_cores
from lineglass_drivers.errors import InputError
from lineglass_drivers.futures import results_in_order
from lineglass_drivers.images import MAX_FILE_BYTES, decode_image, read_image

FILES_A_PROCESS = 16  # fewer do not repay starting one
FILES_A_TASK = 4
MOST_PROCESSES = 61 if sys.platform == "win32" else 1024  # a pool on Windows takes no more

File = tuple[Path, bytes | None]
"""With its contents, for a host that cannot see the path."""

_pool = SimpleNamespace()
"""What a process of the local pool was given at its start."""


class Inspected(NamedTuple):
    findings: Findings
    overlay_jpeg: bytes | None = None


def inspect_files(
    paths: Sequence[Path],
    loaded: LoadedRecipe,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    overlays: bool = False,
) -> Iterator[Inspected]:
    """A file that cannot be read yields findings with an `error`, and the rest go on."""
    processes = min(jobs or available_cores(), len(paths) // FILES_A_PROCESS, MOST_PROCESSES)
    if not cluster and processes <= 1:
        for path in paths:
            yield from _inspect([(path, None)], loaded, overlays)
        return
    tasks = (
        [(path, _contents(path) if cluster else None) for path in paths[start : start + FILES_A_TASK]]
        for start in range(0, len(paths), FILES_A_TASK)
    )
    for done in (
        map_on_cluster(cluster, partial(_inspect, overlays=overlays), tasks, loaded)
        if cluster
        else _map_on_cores(processes, tasks, loaded, overlays)
    ):
        yield from done


def _contents(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES else None
    except OSError:
        return None  # the worker meets the same fault, or finds no such file


@lru_cache(maxsize=1)
def _inspector(loaded: LoadedRecipe) -> Inspector:
    cv2.setNumThreads(1)
    return Inspector(loaded)


def _inspect(files: list[File], loaded: LoadedRecipe, overlays: bool) -> list[Inspected]:
    inspector, done = _inspector(loaded), []
    for path, data in files:
        try:
            image = read_image(path) if data is None else decode_image(data, str(path))
        except InputError as error:
            done.append(Inspected(failure(str(path), str(error))))
            continue
        findings = inspector.inspect(image, str(path))
        jpeg = jpeg_of(draw_findings(image, findings)) if overlays else None
        done.append(Inspected(findings, jpeg))
    return done


def _map_on_cores(
    processes: int, tasks: Iterable[list[File]], loaded: LoadedRecipe, overlays: bool
) -> Iterator[list[Inspected]]:
    context, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    # A model among a process's own arguments would fill the pipe, and each start would wait for the one before.
    pickled = pickle.dumps(loaded)
    shared = context.RawArray("c", len(pickled))
    shared.raw = pickled
    pool = ProcessPoolExecutor(processes, context, initializer=_join_pool, initargs=(shared,))
    try:
        yield from results_in_order((pool.submit(_inspect_in_pool, files, overlays) for files in tasks), 3 * processes)
    except BrokenExecutor:
        raise InputError("a worker process was ended, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        pool.shutdown(cancel_futures=True)


def _join_pool(shared: Array[c_char]) -> None:
    """Take the recipe, leave Ctrl-C to the parent, and end when it does."""

    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()
    _pool.loaded = pickle.loads(shared.raw)


def _inspect_in_pool(files: list[File], overlays: bool) -> list[Inspected]:
    return _inspect(files, _pool.loaded, overlays)
