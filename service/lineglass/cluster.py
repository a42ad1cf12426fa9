"""Run tasks on an existing Dask cluster whose hosts have this release of Lineglass."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, TypeVar

from lineglass import __version__
from lineglass_drivers.errors import InputError
from lineglass_drivers.futures import results_in_order

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)

PATIENCE_S = 10  # for the scheduler to answer, and for a cluster with no workers to get one
LOOK_S = 2.0  # between two looks for workers, while a result is awaited
TASKS_A_THREAD = 3

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Done = TypeVar("Done")


def map_on_cluster(
    address: str, work: Callable[[Task, Shared], Done], tasks: Iterable[Task], shared: Shared
) -> Iterator[Done]:
    """Yield the results in order. `shared` travels to each worker once."""

    # These two travel as code, so they run whatever a host has installed.
    def release() -> str:
        try:
            import lineglass
        except ModuleNotFoundError:
            return "no Lineglass"
        return f"Lineglass {lineglass.__version__}"

    def checked(task: Task, shared: Shared) -> tuple[str, Done]:
        return release(), work(task, shared)

    def result_of(future: Future[tuple[str, Done]]) -> tuple[str, Done]:
        while not wait([future], LOOK_S).done:
            _await_workers(client, address)
        return future.result()

    warnings.filterwarnings("ignore", "Sending large graph")  # models and images are that large, and must travel
    with _connect(address) as client:
        _require_this_release("the scheduler", client.run_on_scheduler(release))  # it unpickles the tasks too
        _await_workers(client, address)
        for worker, found in client.run(release).items():
            _require_this_release(f"the worker at {worker}", found)
        # Unlike scattered data, the result of a task outlasts the workers that hold it.
        held, executor = client.submit(lambda: shared, pure=False), client.get_executor(pure=False)
        futures = (executor.submit(checked, task, held) for task in tasks)
        for found, done in results_in_order(futures, TASKS_A_THREAD * sum(client.nthreads().values()), result_of):
            _require_this_release("a worker that joined later", found)
            yield done


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise InputError('--cluster needs an extra: pip install "lineglass[cluster]"') from None
    try:
        return Client(address, timeout=PATIENCE_S)
    except ValueError:
        raise InputError(
            f"expected a Dask scheduler's address such as tcp://192.168.0.20:8786, not {address!r}"
        ) from None


def _await_workers(client: "Client", address: str) -> None:
    if client.nthreads():
        return
    log.warning("the cluster has no workers; waiting %d s for one", PATIENCE_S)
    try:
        client.wait_for_workers(1, timeout=PATIENCE_S)
    except TimeoutError:
        raise InputError(f"the cluster has no workers; start some with `dask worker {address}`") from None


def _require_this_release(who: str, found: str) -> None:
    """Another release could find other things in the same image."""
    if found != f"Lineglass {__version__}":
        raise InputError(f"{who} has {found}; install Lineglass {__version__} on every host of the cluster")
