"""Similarity between sequences. What is said of a pair depends on its two sequences alone."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldstore.predictors.pairwise import Targets, self_bits, spans, standard_letters
from foldstore.predictors.seeds import cut, seeded_pairs

EXHAUSTIVE_RESIDUES = 2_000_000
"""Up to this size of a set, every pair is aligned. Above it, only those with a seed."""

MAX_EVALUE = {"exhaustive": 1e-2, "seeded": 1e-4}

# Residues of queries and of targets in one task, for some seconds of work.
_TILE = {"exhaustive": (20_000, EXHAUSTIVE_RESIDUES), "seeded": (700_000, 700_000)}
_QUERY_RESIDUES = 2_000_000


@dataclass(frozen=True, eq=False)
class Hits:
    """Alignments, as parallel arrays. `query` and `target` are indices into lists of proteins."""

    query: NDArray[np.int64]
    target: NDArray[np.int64]
    bits: NDArray[np.float32]
    evalue: NDArray[np.float64]
    """Chance alignments this good to expect of this one pair: both lengths times 2 ** -bits."""
    identity: NDArray[np.float32]
    """Identical residues over the alignment's columns, from 0 to 1."""
    peak_identity: NDArray[np.float32]
    """The same without gaps or a weak end, which aligners disagree on. Thresholds use this."""
    coverage: NDArray[np.float32]
    """The share of the shorter protein that is aligned."""

    @classmethod
    def of(
        cls,
        lengths: NDArray[np.int64],
        query: ArrayLike,
        target: ArrayLike,
        *measures: ArrayLike,
    ) -> "Hits":
        """From the proteins' lengths, the pairs, and bits, identity, peak identity and coverage."""
        one, other = np.asarray(query, np.int64), np.asarray(target, np.int64)
        bits, *shares = (np.asarray(each, np.float32) for each in measures)
        evalue = lengths[one] * lengths[other] * np.exp2(-bits.astype(np.float64))
        return cls(one, other, bits, evalue, *shares)

    @classmethod
    def empty(cls) -> "Hits":
        return cls.of(np.empty(0, np.int64), *[[]] * 6)

    @classmethod
    def join(cls, parts: Sequence["Hits"]) -> "Hits":
        columns = zip(*(vars(each).values() for each in (cls.empty(), *parts)), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.query)

    def __getitem__(self, which: Any) -> "Hits":
        return Hits(*(each[which] for each in vars(self).values()))

    def mirrored(self) -> "Hits":
        """These hits, and each from its other side."""
        return Hits.join([self, replace(self, query=self.target, target=self.query)])

    def at(self, rows: NDArray[np.int64]) -> "Hits":
        """Hits that were found among some rows of a list, as indices into the whole list."""
        return replace(self, query=rows[self.query], target=rows[self.target])

    def between(self, queries: ArrayLike, targets: ArrayLike) -> "Hits":
        """The hits from some rows to others, as indices into those two lists.

        These hits must hold each pair once.
        """
        return self.mirrored().spread(np.asarray(queries, np.int64), np.asarray(targets, np.int64))

    def spread(self, queries: NDArray[np.int64], targets: NDArray[np.int64]) -> "Hits":
        """Give each hit to all places in two lists that name its query and its target, in order."""
        hits, query = _places(self.query, queries)
        again, target = _places(self.target[hits], targets)
        order = np.argsort(query[again] * len(targets) + target, kind="stable")
        return replace(self[hits[again[order]]], query=query[again[order]], target=target[order])


def _places(sought: NDArray[np.int64], among: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
    """All pairs of an index into each array at which the two are equal."""
    counts = np.bincount(among, minlength=sought.max(initial=0) + 1)
    found = spans((np.cumsum(counts) - counts)[sought], counts[sought])
    return np.repeat(np.arange(len(sought)), counts[sought]), np.argsort(among)[found]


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
        self, method: str, known: NDArray[np.int64], run: Callable
    ) -> Iterator[tuple[int, Hits]]:
        """Align each sequence with those before it, and say after each task how many are done.

        `known` has bit flags for each sequence. Two that share a flag are not aligned. `run` works
        as `map`, and may use other processes.
        """
        letters = [standard_letters(each) for each in self.sequences]
        height, width = _TILE[method]
        tiles = [
            (ours, theirs)
            for ours in cut(self.lengths, height)
            for theirs in cut(self.lengths[: ours.stop], width)
        ]
        tasks = (
            (method, *(_Side(each.start, letters[each], known[each]) for each in tile))
            for tile in tiles
        )
        for (ours, theirs), rows in zip(tiles, run(_align_tile, tasks), strict=True):
            done = ours.stop if theirs.stop == ours.stop else ours.start
            yield done, Hits.of(self.lengths, *rows.T)

    def find(self, method: str, known: NDArray[np.int64], workers: int | None) -> Hits:
        """A whole `search`, on threads: Opal and NumPy release the interpreter's lock."""
        pool = ThreadPoolExecutor(workers or os.cpu_count())
        try:
            return Hits.join([hits for _, hits in self.search(method, known, pool.map)])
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


class _Side(NamedTuple):
    """Consecutive sequences of a library."""

    start: int
    letters: list[bytes]
    known: NDArray[np.int64]


def _align_tile(task: tuple[str, _Side, _Side]) -> NDArray[np.float64]:
    """A row for each hit: the query, the target and the measures."""
    method, ours, theirs = task
    targets, found = Targets(theirs.letters), [np.empty((0, 6))]
    for query, chosen in _candidates(method, ours, theirs):
        earlier = chosen[chosen + theirs.start < query + ours.start]
        rows = targets.align(ours.letters[query], earlier, MAX_EVALUE[method])
        rows[:, 0] += theirs.start
        found.append(np.column_stack((np.full(len(rows), query + ours.start), rows)))
    return np.concatenate(found)


def _candidates(method: str, ours: _Side, theirs: _Side) -> Iterator[tuple[int, NDArray[np.int64]]]:
    """Queries, each with the targets to align it with."""
    for flags in np.unique(ours.known):
        queries = np.flatnonzero(ours.known == flags)
        targets = np.flatnonzero(theirs.known & flags == 0)
        if len(targets) and method == "exhaustive":
            yield from ((query, targets) for query in queries.tolist())
        elif len(targets):
            one, other = [ours.letters[i] for i in queries], [theirs.letters[i] for i in targets]
            query, target = seeded_pairs(one, other).T
            having, firsts = np.unique(query, return_index=True)
            yield from zip(queries[having], np.split(targets[target], firsts)[1:], strict=True)


def align_all(sequences: Sequence[str], workers: int | None = None, *, copies: bool = True) -> Hits:
    """The hits among these sequences, each pair once and with `query` before `target`.

    Without `copies`, only the first of identical sequences has any.
    """
    library = Library(sequences)
    hits = library.find(library.method, np.zeros_like(library.lengths), workers)
    return library.among_rows(hits, copies=copies)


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
