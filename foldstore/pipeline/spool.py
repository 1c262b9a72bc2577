"""Holding records back until it is their turn."""

import os
import pickle
from collections import deque
from tempfile import TemporaryFile
from typing import IO

from foldstore.errors import FoldstoreError
from foldstore.pipeline.reading import Item
from foldstore.records import Entry, Record, Structure
from foldstore.tracks import SecondaryStructure, Track

CHUNK_BYTES = 48 << 20
_CHUNKS_IN_MEMORY = 5


def _weigh(record: Record) -> int:
    """About how many bytes a record takes in memory."""
    if isinstance(record, Entry):
        per_residue = 1 + sum(map(_per_residue, record.tracks))
        return 700 + 500 * len(record.tracks) + len(record.sequence or "") * per_residue
    return sum(map(_weigh, record.chains)) if isinstance(record, Structure) else 300


def _per_residue(track: Track) -> int:
    return 2 if isinstance(track, SecondaryStructure) and track.p_h is None else 30


class Spool:
    """A queue of chunks of records. It overflows into a temporary file of this process alone."""

    def __init__(self) -> None:
        self.full: deque[list[Item] | int] = deque()
        """The chunks that are complete, or where in the file they are."""
        self._file: IO[bytes] | None = None
        self._last: list[Item] = []
        self._weight = 0

    def __bool__(self) -> bool:
        return bool(self.full or self._last)

    def add(self, item: Item) -> None:
        self._last.append(item)
        self._weight += _weigh(item[1])
        if self._weight >= CHUNK_BYTES:
            chunk = self._take_last()
            self.full.append(chunk if len(self.full) < _CHUNKS_IN_MEMORY else self._save(chunk))

    def pop(self) -> list[Item]:
        """Take the oldest chunk."""
        chunk = self.full.popleft() if self.full else self._take_last()
        if isinstance(chunk, list):
            return chunk
        assert self._file
        self._file.seek(chunk)
        return pickle.load(self._file)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _take_last(self) -> list[Item]:
        chunk, self._last, self._weight = self._last, [], 0
        return chunk

    def _save(self, chunk: list[Item]) -> int:
        try:
            self._file = self._file or TemporaryFile()  # noqa: SIM115
            start = self._file.seek(0, os.SEEK_END)
            pickle.dump(chunk, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise FoldstoreError(
                f"cannot write to the temporary folder ({error.strerror}); change TMPDIR"
            ) from None
        return start
