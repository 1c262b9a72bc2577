"""One task of a search: aligning some sequences of a library with some of those before them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldstore.predictors.hits import Hits, related
from foldstore.predictors.pairwise import Targets

MAX_EVALUE = {"exhaustive": 1e-2, "seeded": 1e-4}


class Side(NamedTuple):
    """Consecutive sequences of a library."""

    start: int
    letters: list[bytes]
    known: NDArray[np.int64]


class Tile(NamedTuple):
    method: str
    enough: int | None
    """A query with this many relatives is spared the targets that a chain already links it to."""
    ours: Side
    theirs: Side


def align_tile(tile: Tile) -> tuple[NDArray[np.float64], list[int]]:
    """A row for each hit, of the query, the target and the measures; and the spared queries."""
    method, enough, ours, theirs = tile
    targets, found, spared = Targets(theirs.letters), [np.empty((0, 6))], []
    groups = _Groups(targets, MAX_EVALUE[method])
    for query, chosen, partial in _candidates(tile):
        letters, rank = ours.letters[query], query + ours.start
        if enough is None:
            rows = targets.align(letters, chosen, MAX_EVALUE[method])
        else:
            rows, skipped = groups.join(letters, rank - theirs.start, chosen, enough)
            spared += [rank] * (partial or skipped)
        rows[:, 0] += theirs.start
        found.append(np.column_stack((np.full(len(rows), rank), rows)))
    return np.concatenate(found), spared


def _candidates(tile: Tile) -> Iterator[tuple[int, NDArray[np.int64], bool]]:
    """Queries, each with the targets to align it with, and whether some were not even looked at."""
    method, enough, ours, theirs = tile
    for flags in np.unique(ours.known):
        queries = np.flatnonzero(ours.known == flags)
        targets = np.flatnonzero(theirs.known & flags == 0)
        earlier = np.searchsorted(targets + theirs.start, queries + ours.start)
        if method == "exhaustive":
            for query, count in zip(queries.tolist(), earlier.tolist(), strict=True):
                yield query, targets[:count], False
        elif earlier[-1]:
            from foldstore.predictors.seeds import seeded_pairs

            one, other = [ours.letters[i] for i in queries], [theirs.letters[i] for i in targets]
            picks = seeded_pairs(one, other, earlier, sparing=enough is not None)
            for query, (picked, partial) in zip(queries.tolist(), picks, strict=True):
                yield query, targets[picked], partial


class _Groups:
    """The groups into which the queries so far have linked the targets."""

    def __init__(self, targets: Targets, max_evalue: float) -> None:
        self._targets, self._max_evalue = targets, max_evalue
        self._groups = np.arange(len(targets.lengths))

    def join(
        self, query: bytes, place: int, chosen: NDArray[np.int64], enough: int
    ) -> tuple[NDArray[np.float64], bool]:
        """Align in rounds, with ever more of each group, and say whether any target was spared.

        `place` is the query's own index among the targets, or one past them all.
        """
        found, relatives, spared, size = [np.empty((0, 5))], np.empty(0, np.int64), False, enough
        while len(chosen):
            now = _among_last(self._groups[chosen], size)
            found.append(self._targets.align(query, chosen[now], self._max_evalue))
            relatives = np.append(relatives, self._relatives(query, found[-1]))
            chosen, size = chosen[~now], 4 * size
            if len(relatives) >= enough:
                linked = np.isin(self._groups[chosen], self._groups[relatives])
                chosen, spared = chosen[~linked], spared or bool(linked.any())
        if len(relatives):
            joined = np.zeros(len(self._groups), np.bool_)
            joined[self._groups[relatives]] = joined[self._groups[place : place + 1]] = True
            self._groups[joined[self._groups]] = self._groups[relatives[0]]
        return np.concatenate(found), spared

    def _relatives(self, query: bytes, rows: NDArray[np.float64]) -> NDArray[np.int64]:
        targets = rows[:, 0].astype(np.int64)
        if not len(targets):
            return targets
        lengths = np.append(self._targets.lengths[targets], len(query))
        hits = Hits.of(lengths, np.full(len(rows), -1), np.arange(len(rows)), *rows[:, 1:].T)
        return targets[related(hits)]


def _among_last(values: NDArray[np.int64], size: int) -> NDArray[np.bool_]:
    """Whether each value is one of the last `size` that equal it."""
    order, last = np.argsort(values, kind="stable"), np.ones(len(values), np.bool_)
    last[order[:-size]] = values[order[:-size]] != values[order[size:]]
    return last
