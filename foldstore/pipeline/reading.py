"""Parsing many files at once."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from itertools import chain, groupby, repeat
from time import monotonic
from typing import Any, TypeAlias

from foldstore.loaders.containers import File
from foldstore.loaders.formats import parse_file
from foldstore.pipeline.processes import can_fork, process_pool
from foldstore.pipeline.workers import Workers, in_chunks
from foldstore.records import Record

Item: TypeAlias = tuple[str, Record]
"""A file's name, and one of its records."""

_LARGE_FILE = 4 << 20
_TASK_BYTES = 2 << 20
# A load that is over this soon starts no process. One that cannot fork waits five times as long.
_SECONDS_ALONE = 0.05


def read_files(
    files: Iterable[File], workers: Workers, advance: Callable[[int], None]
) -> Iterator[Item]:
    """The files' records, in order. Large files stream; small ones go to worker processes."""
    with _Helpers(workers.size) as helpers:
        for shared, run in groupby(files, helpers.take):
            parsed: Iterable[tuple[str, Iterable[Record]]]
            if shared:
                tasks = in_chunks(run, lambda file: (file.size or 0) + 4096, _TASK_BYTES)
                parsed = chain.from_iterable(helpers.workers.map(_parse_all, tasks))
            else:
                parsed = ((file.name, parse_file(file)) for file in run)
            for name, records in parsed:
                yield from zip(repeat(name), records)
                advance(1)


class _Helpers(ExitStack):
    """Processes that start once there have been many small files, while this one parses on."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.workers = Workers(number)
        self._patience = _SECONDS_ALONE * (1 if can_fork() else 5)
        self._started = monotonic()
        self._first: Future[Any] | None = None

    def take(self, file: File) -> bool:
        if file.size is None or file.size >= _LARGE_FILE or self.workers.size == 1:
            self._started = monotonic()
            return False
        if not self._first and monotonic() - self._started >= self._patience:
            pool = self.enter_context(process_pool(self.workers.size))
            self.workers = Workers(self.workers.size, pool)
            self._first = pool.submit(_parse_all, [])
        return bool(self._first and self._first.done())


def _parse_all(files: list[File]) -> list[tuple[str, list[Record]]]:
    return [(file.name, list(parse_file(file))) for file in files]
