"""Thinning a set of proteins until no two are more alike than a ceiling."""

from collections.abc import Callable, Sequence
from operator import eq

import numpy as np
from numpy.typing import NDArray

from foldstore.predictors.aligner import Library
from foldstore.predictors.crowds import CROWD_IDENTITY, stand_ins
from foldstore.predictors.hits import MIN_COVERAGE, SIGNIFICANT, Hits, nearly_identical


def above_ceiling(hits: Hits, ceiling: float) -> NDArray[np.bool_]:
    """Whether each hit is significant, long enough, and more identical than the ceiling.

    Half of the shorter protein is long enough. A low ceiling is meant to leave no homologs, so
    there a share a little under the ceiling itself is, such as one shared domain.
    """
    long_enough = hits.coverage >= min(0.8 * ceiling, MIN_COVERAGE)
    counts = long_enough & ((hits.evalue <= SIGNIFICANT) | nearly_identical(hits))
    return (hits.peak_identity > np.float32(ceiling)) & counts


def thin_out(
    sequences: Sequence[str], ceiling: float, find_hits: Callable[[NDArray[np.int64]], Hits]
) -> dict[int, tuple[int, float]]:
    """For each row to drop, a row that it gives way to, and their identity. Earlier rows win.

    `find_hits` gives the hits among some rows, whose sequences all differ.
    """
    ranks = Library(sequences).ranks
    firsts = np.unique(ranks, return_index=True)[1][ranks]
    leaders = (stand_ins(sequences) if ceiling < CROWD_IDENTITY else firsts).tolist()
    partners: dict[int, dict[int, float]] = {row: {} for row in sorted(set(leaders))}
    kept: set[int] = set(partners)
    # What remains of a large set is searched again, since a smaller set gets a closer search.
    while True:
        rows = np.array(sorted(kept), np.int64)
        hits = find_hits(rows)
        close = hits[above_ceiling(hits, ceiling)].at(rows).mirrored()
        if not len(close):
            break
        ends = close.query.tolist(), close.target.tolist(), close.peak_identity.tolist()
        for row, partner, identity in zip(*ends, strict=True):
            partners[row][partner] = max(identity, partners[row].get(partner, 0))
        kept = set()
        for row, its in partners.items():
            if kept.isdisjoint(its):
                kept.add(row)

    def closest(row: int) -> tuple[int, float]:
        leader = leaders[row]
        if leader != row:
            return leader, sum(map(eq, sequences[row], sequences[leader])) / len(sequences[row])
        its = partners[row]
        best = max(kept.intersection(its), key=lambda partner: (its[partner], -partner))
        return best, its[best]

    return {row: closest(row) for row in range(len(sequences)) if row not in kept}
