"""Running tasks on threads, processes or a cluster, through one interface."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from math import inf
from time import monotonic
from typing import TypeVar

import foldstore
from foldstore.cores import cores
from foldstore.errors import FoldstoreError, UsageError

T = TypeVar("T")
R = TypeVar("R")

_MOST_PER_WRITER = 8
"""The writer does a third of the work of `load` and `materialize`, so more only fill memory."""


@dataclass(frozen=True)
class Workers:
    """Where tasks run: on the executor if there is one, else on threads of this process."""

    number: int | None = None
    """How many run at once. The default is one for each core."""
    executor: Executor | None = None

    def __post_init__(self) -> None:
        if self.number is not None and self.number < 1:
            raise UsageError(f"workers must be 1 or more, not {self.number}")

    @property
    def size(self) -> int:
        return self.number or (16 if self.executor else cores())

    def for_one_writer(self) -> "Workers":
        """By default, no more than the store's writer can keep up with."""
        return self if self.number or self.executor else Workers(min(self.size, _MOST_PER_WRITER))

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Give the results in order, taking only a few more items than are being worked on."""
        waiting = iter(items)
        first = list(islice(waiting, 2))
        if self.executor is None and (len(first) < 2 or self.size == 1):
            yield from map(function, chain(first, waiting))
            return
        if self.executor:
            function = partial(_run_on_same_version, foldstore.__version__, function)
        running: deque[Future[R]] = deque()
        with self._pool() as pool:
            try:
                for item in chain(first, waiting):
                    running.append(pool.submit(function, item))
                    if len(running) > 3 * self.size:
                        yield running.popleft().result()
                while running:
                    yield running.popleft().result()
            except BrokenExecutor:
                raise FoldstoreError(
                    "a worker died, perhaps for lack of memory; what was stored is safe, so run "
                    "this again, with fewer --workers if it recurs"
                ) from None
            finally:
                for future in running:
                    future.cancel()

    @contextmanager
    def _pool(self) -> Iterator[Executor]:
        if self.executor:
            yield self.executor
            return
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1), ThreadPoolExecutor(self.size) as pool:
            yield pool


def check_version(worker: str, theirs: str, ours: str = foldstore.__version__) -> None:
    if theirs != ours:
        raise FoldstoreError(
            f"the foldstore version of {worker} is {theirs}, but this is {ours}; "
            "install the same version on every machine"
        )


def _run_on_same_version(version: str, function: Callable[[T], R], item: T) -> R:
    check_version("a worker", foldstore.__version__, version)
    return function(item)


def in_chunks(
    items: Iterable[T], weigh: Callable[[T], float], most: float, seconds: float = inf
) -> Iterator[list[T]]:
    """Gather items until their weights add up to `most`, or that has taken some seconds."""
    chunk: list[T] = []
    weight, started = 0.0, monotonic()
    for item in items:
        chunk.append(item)
        weight += weigh(item)
        if weight >= most or monotonic() - started > seconds:
            yield chunk
            chunk, weight, started = [], 0.0, monotonic()
    if chunk:
        yield chunk
