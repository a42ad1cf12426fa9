"""Inspect many files, in order: in this process, on all local cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2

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
    if cluster is None and processes <= 1:
        for path in paths:
            yield from _inspect([(path, None)], loaded, overlays)
        return
    with _cluster(cluster) if cluster else _local_pool(processes) as (executor, width):
        tasks = (
            [(path, _contents(path) if cluster else None) for path in paths[start : start + FILES_A_TASK]]
            for start in range(0, len(paths), FILES_A_TASK)
        )
        for done in results_in_order(
            (executor.submit(_inspect, files, loaded, overlays) for files in tasks), 3 * width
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


@contextmanager
def _local_pool(processes: int) -> Iterator[tuple[Executor, int]]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), initializer=_follow_parent)
    try:
        yield pool, processes
    except BrokenExecutor:
        raise InputError("a worker process was ended, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does."""

    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise InputError('--cluster needs an extra: pip install "lineglass[cluster]"') from None
    try:
        client = Client(address, timeout=10)
    except ValueError:
        raise InputError(
            f"expected a Dask scheduler's address such as tcp://192.168.0.20:8786, not {address!r}"
        ) from None
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
