"""Take the results of parallel work in order, with only so much of it under way."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def results_in_order(
    futures: Iterable[Future[T]], ahead: int, result_of: Callable[[Future[T]], T] = Future.result
) -> Iterator[T]:
    """`futures` must submit each task only when asked for it. `ahead` of them run beyond the one that is awaited."""
    pending: deque[Future[T]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield result_of(pending.popleft())
    while pending:
        yield result_of(pending.popleft())
