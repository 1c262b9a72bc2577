"""Sums and lagged products over a profile: an array with a row for each residue of a batch."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from foldstore.batch import Batch
from foldstore.features.labels import BLAST_INDICES

Profile: TypeAlias = NDArray[Any]
Reals: TypeAlias = NDArray[np.float64]


def scores(batch: Batch) -> NDArray[np.int8]:
    return batch.pssm.scores.take(BLAST_INDICES, axis=1)


def percents(batch: Batch) -> NDArray[np.int8]:
    return batch.pssm.percents.take(BLAST_INDICES, axis=1)


def by_protein(batch: Batch, profile: Profile) -> Iterator[Profile]:
    return (profile[start:end] for start, end in pairwise(batch.offsets.tolist()))


def column_sums(batch: Batch, profile: Profile) -> Reals:
    return np.add.reduceat(profile, batch.offsets[:-1], dtype=np.float64)


def column_means(batch: Batch, profile: Profile) -> Reals:
    return column_sums(batch, profile) / batch.lengths[:, None]


def centred(batch: Batch, profile: Profile) -> Reals:
    """The profile less the mean of each column in each protein."""
    return profile - np.repeat(column_means(batch, profile), batch.lengths, axis=0)


def first_rows(batch: Batch, count: int) -> NDArray[np.int64]:
    """The indices of each protein's first rows, of shape (proteins, count)."""
    return batch.offsets[:-1, None] + np.arange(count)


def last_rows(batch: Batch, count: int) -> NDArray[np.int64]:
    """The indices of each protein's last rows, from the end inwards."""
    return batch.offsets[1:, None] - 1 - np.arange(count)


def lagged(batch: Batch, profile: Profile, lag: int, operation: np.ufunc) -> Reals:
    """Combine each row with the one `lag` further on. Rows that have no such partner are zero."""
    combined = np.empty(profile.shape)
    operation(profile[:-lag], profile[lag:], out=combined[:-lag])
    combined[last_rows(batch, lag)] = 0
    return combined


def trimmed_sums(batch: Batch, profile: Profile, lag: int) -> tuple[Reals, Reals]:
    """The column sums without the last d rows, and without the first d, for d from 1 to `lag`.

    Each has the shape (proteins, lag, columns).
    """
    totals = column_sums(batch, profile)[:, None]
    ends, starts = profile[last_rows(batch, lag)], profile[first_rows(batch, lag)]
    return totals - ends.cumsum(axis=1), totals - starts.cumsum(axis=1)


def pair_products(batch: Batch, profile: Profile, lags: Sequence[int]) -> Reals:
    """The sums of profile[i, a] * profile[i + lag, b], of shape (proteins, lags, a, b)."""
    # BLAS may add in any order, which cannot change a sum of whole numbers. einsum keeps to one.
    multiply = np.matmul if profile.dtype.kind == "i" else _ordered_product
    width = profile.shape[1]
    sums = np.empty((len(batch), len(lags), width, width))
    for protein, rows in enumerate(by_protein(batch, profile.astype(np.float64))):
        for index, lag in enumerate(lags):
            sums[protein, index] = multiply(rows[:-lag].T, rows[lag:])
    return sums


def squared_differences(batch: Batch, profile: NDArray[np.integer], lag: int) -> Reals:
    """The means of (profile[i, a] - profile[i + lag, b]) ** 2, of shape (proteins, a, b)."""
    heads, tails = trimmed_sums(batch, np.square(profile, dtype=np.float64), lag)
    products = pair_products(batch, profile, [lag])[:, 0]
    sums = heads[:, -1, :, None] + tails[:, -1, None, :] - 2 * products
    return sums / (batch.lengths - lag)[:, None, None]


def auto_covariances(batch: Batch, profile: Profile, lag: int) -> Reals:
    """The auto-covariance of every column at a lag of 1, then at 2, and so on up to `lag`."""
    deviations = centred(batch, profile)
    return np.hstack(
        [
            column_sums(batch, lagged(batch, deviations, each, np.multiply))
            / (batch.lengths - each)[:, None]
            for each in range(1, lag + 1)
        ]
    )


def _ordered_product(left: Reals, right: Reals) -> Reals:
    return np.einsum("ai,ib->ab", left, right)
