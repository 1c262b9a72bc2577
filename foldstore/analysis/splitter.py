"""Dealing whole groups of proteins into folds, with the labels spread as evenly as they allow."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldstore.analysis.homology import homology_groups
from foldstore.errors import FoldstoreError, UsageError
from foldstore.predictors.aligner import link_all
from foldstore.text import count

_QUANTILES = 10


def grouped_folds(
    groups: ArrayLike, labels: ArrayLike | None = None, folds: int = 5, seed: int = 0
) -> NDArray[np.int64]:
    """The test fold of each row, from 0. No group is divided and no fold is empty.

    Labels that are floats are spread by quantile. The order of the rows has no effect.
    """
    if folds < 2:
        raise UsageError(f"there must be 2 folds or more, not {folds}")
    return _deal(groups, labels, np.full(folds, 1 / folds), seed)


def grouped_holdout(
    groups: ArrayLike, labels: ArrayLike | None, fraction: float, seed: int = 0
) -> NDArray[np.bool_]:
    """Whether each row is in a test set of about this share of each label, of whole groups."""
    check_fraction(fraction)
    return _deal(groups, labels, np.array([1 - fraction, fraction]), seed) == 1


def check_fraction(fraction: float) -> None:
    if not 0 < fraction < 1:
        raise UsageError(f"the test fraction must lie between 0 and 1, as 0.2 does, not {fraction}")


def _deal(
    groups: ArrayLike, labels: ArrayLike | None, shares: NDArray[np.float64], seed: int
) -> NDArray[np.int64]:
    """Put each group into the part that, for its size, holds the least of its labels."""
    from scipy.sparse import csr_array

    if seed < 0:
        raise UsageError(f"the seed must be 0 or more, not {seed}")
    _, codes, sizes = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    if len(sizes) < len(shares):
        raise FoldstoreError(
            f"cannot divide {count(len(codes), 'protein')} into {len(shares)} parts without "
            f"parting relatives, since they form only {count(len(sizes), 'group')}"
        )
    table = csr_array((np.ones(len(codes)), (codes, _strata(labels, len(codes)))))
    totals = table.sum(axis=0)
    held, loads = np.zeros((len(totals), len(shares))), np.zeros(len(shares))
    parts = np.empty(len(sizes), np.int64)
    # Large groups go first, so that small ones can even things out. Sizes are blurred, or all
    # seeds would deal the large ones alike.
    random = np.random.default_rng(seed)
    order = np.argsort(-sizes * random.uniform(0.5, 1, len(sizes)), kind="stable")
    for dealt, group in enumerate(order):
        span = slice(*table.indptr[group : group + 2])
        strata, numbers = table.indices[span], table.data[span]
        crowding = (numbers / totals[strata]) @ (held[strata] + numbers[:, None] / 2) / shares
        if len(order) - dealt <= len(shares) - np.count_nonzero(loads):
            crowding[loads > 0] = np.inf
        part = parts[group] = np.lexsort((loads / shares, crowding.round(9)))[0]
        held[strata, part] += numbers
        loads[part] += sizes[group]
    return parts[codes]


def _strata(labels: ArrayLike | None, size: int) -> NDArray[np.int64]:
    if labels is None:
        return np.zeros(size, np.int64)
    values = np.asarray(labels)
    if values.dtype.kind == "f" and len(np.unique(values)) > _QUANTILES:
        return np.searchsorted(np.sort(values), values) * _QUANTILES // size
    return np.unique(values.astype(str), return_inverse=True)[1]


class GroupedKFold:
    """A `cv` for scikit-learn that keeps homologs on one side. It needs no store.

    Give it the `sequences` of the rows of X, unless X is the sequences itself. Proteins that share
    one of `families`, or a value of the `groups` passed to `split`, stay together too.

        cross_val_score(model, X, y, cv=GroupedKFold(5, sequences=sequences))
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        sequences: Iterable[str] | None = None,
        families: Iterable[Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.n_splits, self.seed = n_splits, seed
        self.sequences = None if sequences is None else list(sequences)
        self.families = None if families is None else list(families)

    def __repr__(self) -> str:
        return f"GroupedKFold(n_splits={self.n_splits}, seed={self.seed})"

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
        """Give the training and test rows of each fold."""
        sequences = self._sequences(X)
        hits = link_all(sequences)
        joined = homology_groups(sequences, hits, self.families, [] if groups is None else [groups])
        labels = None if y is None or np.size(y) != len(sequences) else np.ravel(y)
        folds = grouped_folds(joined, labels, self.n_splits, self.seed)
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def _sequences(self, X: Any) -> Sequence[str]:
        rows = X.shape[0] if hasattr(X, "shape") else len(X)
        given = np.asarray(X, object).ravel() if self.sequences is None else self.sequences
        if len(given) != rows or not all(isinstance(each, str) for each in given):
            raise UsageError(
                f"GroupedKFold needs a sequence for each of the {count(rows, 'row')} of X: give "
                "them as `sequences`, or let X be the sequences"
            )
        return [each.upper() for each in given]
