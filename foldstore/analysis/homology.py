"""Which proteins are too alike to be on opposite sides of a split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldstore.predictors.aligner import Library
from foldstore.predictors.crowds import stand_ins
from foldstore.predictors.hits import Hits, related

_UNASSIGNED = r"[a-z]\.\d+\.\d+\.0"


def homology_groups(
    sequences: Sequence[str],
    hits: Hits,
    families: Iterable[Any] | None = None,
    extra: Iterable[Iterable[Any]] = (),
) -> NDArray[np.int64]:
    """A group number for each row, which does not depend on the order of the rows.

    Rows are in one group if a chain links them in which each step is a shared stand-in, a
    `related` hit, a shared family, or a shared value in one of the `extra` columns. Missing values
    and SCOP's bins of unassigned domains, the families numbered 0, link nothing.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ranks = Library(sequences).ranks
    close = hits[related(hits)]
    links = [(close.query, close.target), (np.arange(len(ranks)), stand_ins(sequences))]
    for column in (*([] if families is None else [families]), *extra):
        links.append((np.arange(len(ranks)), _first_rows(column, len(ranks))))
    one, other = ranks[np.concatenate(links, axis=1)]
    size = ranks.max(initial=0) + 1
    graph = coo_array((np.ones(len(one), bool), (one, other)), shape=(size, size))
    return connected_components(graph, directed=False)[1][ranks].astype(np.int64)


@dataclass(frozen=True, eq=False)
class NearCopies:
    """For each row, which kinds of partner it has in another fold."""

    identical: NDArray[np.bool_]
    similar: NDArray[np.bool_]
    """Identical, in one crowd of variants, or `related`."""


def near_copies(sequences: Sequence[str], hits: Hits, folds: ArrayLike) -> NearCopies:
    """Find the rows that have a near copy in another fold than their own."""
    leaders, sides = stand_ins(sequences), np.asarray(folds, np.int64)
    # A stand-in has the one fold of all its rows, or else a fold that no row is in.
    divided = _divided(leaders, sides)
    side_of = np.where(divided, sides.min(initial=0) - 1, sides)
    close = hits[related(hits)].mirrored()
    across = close.query[side_of[close.query] != side_of[close.target]]
    similar = divided | np.isin(leaders, leaders[across])
    return NearCopies(_divided(Library(sequences).ranks, sides), similar)


def _divided(keys: NDArray[np.int64], values: NDArray[np.int64]) -> NDArray[np.bool_]:
    """For each row, whether another row has its key and another value."""
    sample = np.zeros(keys.max(initial=0) + 1, values.dtype)
    sample[keys] = values
    return np.isin(keys, keys[values != sample[keys]])


def _first_rows(column: Iterable[Any], size: int) -> NDArray[np.int64]:
    """For each row, the first with the same value, or itself if it has none."""
    import pandas as pd

    values = pd.Series(list(column), dtype=object)
    if len(values) != size:
        raise ValueError(f"{len(values)} values to group by were given for {size} sequences")
    text = values.astype("str").str.strip().str.casefold()
    codes, _ = pd.factorize(text.mask((text == "") | text.str.fullmatch(_UNASSIGNED)))
    rows, known = np.arange(size), codes >= 0
    rows[known] = rows[known][np.unique(codes[known], return_index=True)[1]][codes[known]]
    return rows
