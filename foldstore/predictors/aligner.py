"""Similarity between sequences. What is said of a pair depends on its two sequences alone."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from foldstore.cores import cores
from foldstore.predictors.crowds import stand_ins
from foldstore.predictors.hits import Hits
from foldstore.predictors.pairwise import cut, self_bits, standard_letters
from foldstore.predictors.tiles import Side, Tile, align_tile

EXHAUSTIVE_RESIDUES = 2_000_000
"""Up to this size of a set, every pair is aligned. Above it, only those with a seed."""

LINKS, FEWEST_LINKS = 300_000, 3
"""To link a set, this many relatives are enough: in all, and at least for each sequence."""

# Residues of queries and of targets in one task. Larger seeded ones waste less on their indexes.
_TILE = {"exhaustive": (20_000, EXHAUSTIVE_RESIDUES), "seeded": (4_000_000, 4_000_000)}
_QUERY_RESIDUES = 2_000_000


class Library:
    """The distinct sequences of a list of rows, from the shortest to the longest."""

    def __init__(self, rows: Sequence[str]) -> None:
        self.sequences = sorted(set(rows), key=lambda sequence: (len(sequence), sequence))
        self.lengths = np.fromiter(map(len, self.sequences), np.int64, len(self.sequences))
        ranks = {sequence: rank for rank, sequence in enumerate(self.sequences)}
        self.ranks = np.fromiter(map(ranks.__getitem__, rows), np.int64, len(rows))
        """For each row, the index of its sequence."""

    @property
    def method(self) -> str:
        return "exhaustive" if self.lengths.sum() <= EXHAUSTIVE_RESIDUES else "seeded"

    def search(
        self, method: str, known: NDArray[np.int64], run: Callable, linking: bool = False
    ) -> Iterator[tuple[int, Hits, list[int]]]:
        """Align each sequence with those before it. After each task, say how many are done.

        `known` has bit flags for each sequence. Two that share a flag are not aligned. `run` works
        as `map`, and may use other processes. If `linking`, a sequence with many relatives may be
        spared those in its own group. The third value lists such sequences.
        """
        letters = [standard_letters(each) for each in self.sequences]
        enough = max(LINKS // (len(letters) or 1), FEWEST_LINKS) if linking else None
        tiles = self._tiles(method)
        tasks = (
            Tile(method, enough, *(Side(each.start, letters[each], known[each]) for each in tile))
            for tile in tiles
        )
        for (ours, theirs), (rows, spared) in zip(tiles, run(align_tile, tasks), strict=True):
            done = ours.stop if theirs.stop == ours.stop else ours.start
            yield done, Hits.of(self.lengths, *rows.T), spared

    def _tiles(self, method: str) -> list[tuple[slice, slice]]:
        weights, (height, width) = self.lengths, _TILE[method]
        if method == "seeded":
            # A task holds a bit for each pair, so it takes fewer residues of peptides. There are
            # at least six tasks to share out.
            weights = np.maximum(weights, 128)
            height = width = min(height, int(weights.sum()) // 3 + 1)
        return [
            (ours, theirs)
            for ours in cut(weights, height)
            for theirs in cut(weights[: ours.stop], width)
        ]

    def find(
        self, method: str, known: NDArray[np.int64], workers: int | None, linking: bool = False
    ) -> Hits:
        """A whole `search`, on threads: Opal and the seeds release the interpreter's lock."""
        pool = ThreadPoolExecutor(workers or cores())
        try:
            return Hits.join([hits for _, hits, _ in self.search(method, known, pool.map, linking)])
        finally:
            pool.shutdown(cancel_futures=True)

    def identical(self, ranks: NDArray[np.int64]) -> Hits:
        """The hits of these sequences with themselves."""
        bits = self_bits([self.sequences[rank] for rank in ranks])
        return Hits.of(self.lengths, ranks, ranks, bits, *np.ones((3, len(ranks))))

    def among_rows(self, hits: Hits, *, copies: bool = True) -> Hits:
        """Turn hits between the distinct sequences into hits between rows, each pair once."""
        ranks = self.ranks
        if copies:
            twins = self.identical(np.flatnonzero(np.bincount(ranks) > 1))
        else:
            twins, ranks = Hits.empty(), np.full(len(ranks), len(self.sequences))
            ranks[np.unique(self.ranks, return_index=True)[1]] = np.arange(len(self.sequences))
        both = Hits.join([hits.mirrored(), twins]).spread(ranks, ranks)
        return both[both.query < both.target]


def align_all(sequences: Sequence[str], workers: int | None = None, *, copies: bool = True) -> Hits:
    """The hits among these sequences, each pair once and with `query` before `target`.

    Without `copies`, only the first of identical sequences has any.
    """
    library = Library(sequences)
    hits = library.find(library.method, np.zeros_like(library.lengths), workers)
    return library.among_rows(hits, copies=copies)


def link_all(sequences: Sequence[str], workers: int | None = None) -> Hits:
    """Enough hits to group these sequences: among stand-ins, and not all within a large family."""
    rows = np.unique(stand_ins(sequences))
    library = Library([sequences[row] for row in rows])
    hits = library.find(library.method, np.zeros_like(library.lengths), workers, linking=True)
    return hits.at(rows[np.argsort(library.ranks)])


def align(queries: Sequence[str], targets: Sequence[str], workers: int | None = None) -> Hits:
    """The hits of each query among the targets, whatever the other queries are."""
    method, parts = Library(targets).method, []
    for part in cut(np.fromiter(map(len, queries), np.int64), _QUERY_RESIDUES):
        library = Library([*queries[part], *targets])
        ours, theirs = np.split(library.ranks, [part.stop - part.start])
        known = np.full(len(library.sequences), 0b11)
        known[ours] &= 0b01
        known[theirs] &= 0b10
        twins = library.identical(np.intersect1d(ours, theirs))
        found = Hits.join([library.find(method, known, workers).mirrored(), twins])
        hits = found.spread(ours, theirs)
        parts.append(replace(hits, query=hits.query + part.start))
    return Hits.join(parts)
