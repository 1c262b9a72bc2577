"""Parsing many files at once, and holding their records back until it is their turn."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from tempfile import SpooledTemporaryFile
from time import monotonic
from typing import TypeAlias

from foldstore.errors import FoldstoreError
from foldstore.loaders.containers import File
from foldstore.loaders.formats import parse_file
from foldstore.pipeline.workers import Workers, in_chunks
from foldstore.records import Entry, Record, Structure

Item: TypeAlias = tuple[str, Record]
"""A file's name, and one of its records."""

CHUNK_BYTES = 48 << 20
_LARGE_FILE = 4 << 20
_TASK_BYTES = 2 << 20
# Starting processes takes about this long, so a load that is over sooner starts none.
_SECONDS_ALONE = 0.4


def read_files(
    files: Iterable[File], workers: Workers, advance: Callable[[int], None]
) -> Iterator[Item]:
    """The files' records, in order. Large files stream; small ones go to worker processes."""
    started = monotonic()

    def is_shared(file: File) -> bool:
        is_small = file.size is not None and file.size < _LARGE_FILE
        return is_small and workers.size > 1 and monotonic() - started > _SECONDS_ALONE

    for shared, run in groupby(files, is_shared):
        if shared:
            from loky import get_reusable_executor

            processes = Workers(workers.size, get_reusable_executor(workers.size, timeout=5))
            tasks = in_chunks(run, lambda file: (file.size or 0) + 4096, _TASK_BYTES)
            parsed = chain.from_iterable(processes.map(_parse_all, tasks))
        else:
            parsed = ((file.name, parse_file(file)) for file in run)  # type: ignore[assignment]
        for name, records in parsed:
            yield from ((name, record) for record in records)
            advance(1)


def _parse_all(files: list[File]) -> list[tuple[str, list[Record]]]:
    return [(file.name, list(parse_file(file))) for file in files]


def weigh(item: Item) -> int:
    """About how many bytes a record takes in memory."""
    record = item[1]
    if isinstance(record, Entry):
        return 700 + len(record.sequence or "") * (1 + 30 * len(record.tracks))
    if isinstance(record, Structure):
        return sum(weigh(("", chain)) for chain in record.chains)
    return 300


class Spool:
    """A queue of records that overflows into a temporary file of this process alone."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(1)  # noqa: SIM115
        self._written = 0
        self._chunk: list[Item] = []
        self._weight = 0

    def add(self, item: Item) -> None:
        self._chunk.append(item)
        self._weight += weigh(item)
        if self._weight >= CHUNK_BYTES:
            try:
                pickle.dump(self._chunk, self._file, pickle.HIGHEST_PROTOCOL)
            except OSError as error:
                raise FoldstoreError(
                    f"cannot write to the temporary folder ({error.strerror}); change TMPDIR"
                ) from None
            self._written += 1
            self._chunk, self._weight = [], 0

    def chunks(self) -> Iterator[list[Item]]:
        """Give all that was added, once."""
        self._file.seek(0)
        for _ in range(self._written):
            yield pickle.load(self._file)
        if self._chunk:
            yield self._chunk

    def close(self) -> None:
        self._file.close()
