"""Counts of words, and weighted sums of those counts: every sequence descriptor is made of these.

The batches here have standard residues only, and every protein is long enough for one word.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from foldstore.batch import Batch
from foldstore.tracks import AMINO_ACIDS

Alphabet: TypeAlias = Sequence[str]
"""Groups that share out the twenty residues, as ("AGV", "ILFP", ...). A string has one a group."""

Counts: TypeAlias = NDArray[np.int64]
Reals: TypeAlias = NDArray[np.float64]

_GRID_BITS = 28


def group_indices(alphabet: Alphabet) -> NDArray[np.uint8]:
    """For each of `AMINO_ACIDS`, the index of its group."""
    group_of = {residue: index for index, group in enumerate(alphabet) for residue in group}
    return np.array([group_of[residue] for residue in AMINO_ACIDS], np.uint8)


def membership(groups: Sequence[str]) -> NDArray[np.bool_]:
    """A row for each of `AMINO_ACIDS` and a column for each group, true where it belongs."""
    return np.array([[residue in group for group in groups] for residue in AMINO_ACIDS])


def encode(batch: Batch, alphabet: Alphabet) -> NDArray[np.uint8]:
    """For each residue, the index of its group."""
    if alphabet == AMINO_ACIDS:
        return batch.codes
    # bytes.translate is several times faster than numpy's indexing, which widens the indices.
    table = group_indices(alphabet).tobytes().ljust(256)
    return np.frombuffer(batch.codes.tobytes().translate(table), np.uint8)


def count_words(
    batch: Batch, size: int = 1, alphabet: Alphabet = AMINO_ACIDS, lag: int = 1, stride: int = 1
) -> Counts:
    """How often each protein has each word, in the order of `labels.words`.

    The letters of a word are `lag` residues apart, and a word starts at every `stride`-th residue.
    """
    codes = encode(batch, alphabet)
    width, span = len(alphabet) ** size, (size - 1) * lag
    words = codes[: len(codes) - span].astype(np.min_scalar_type(width))
    for letter in range(1, size):
        words *= len(alphabet)
        words += codes[letter * lag :][: len(words)]
    totals = (batch.lengths - span - 1) // stride + 1
    if span or stride > 1:
        earlier = np.cumsum(totals) - totals
        starts = np.repeat(batch.offsets[:-1] - stride * earlier, totals)
        starts += np.arange(0, stride * len(starts), stride)
        words = words.take(starts)
    cells = np.repeat(np.arange(len(batch)) * width, totals)
    cells += words
    return np.bincount(cells, minlength=len(batch) * width).reshape(len(batch), width)


def word_fractions(
    batch: Batch, size: int = 1, alphabet: Alphabet = AMINO_ACIDS, lag: int = 1
) -> Reals:
    """The share that each word has of all the protein's words."""
    return count_words(batch, size, alphabet, lag) / (batch.lengths - (size - 1) * lag)[:, None]


def spaced_pairs(batch: Batch, alphabet: Alphabet, lag: int) -> NDArray[np.float64]:
    """The fractions of pairs that are 1 apart, then of those 2 apart, and so on up to `lag`."""
    return np.hstack([word_fractions(batch, 2, alphabet, each) for each in range(1, lag + 1)])


def weigh(counts: Counts, weights: NDArray[np.number] | NDArray[np.bool_]) -> Reals:
    """`counts @ weights`, with the same bits for a protein in any batch.

    BLAS adds in an order that depends on the shapes, which shows in the rounding. So each column
    of weights is split into two parts, each on a grid so coarse that no sum of up to 2**25 of its
    values needs rounding.
    """
    reals, table = counts.astype(np.float64), weights.astype(np.float64)
    _, exponents = np.frexp(np.abs(table).max(axis=0))
    coarse = _snap(table, exponents - _GRID_BITS)
    fine = _snap(table - coarse, exponents - 2 * _GRID_BITS)
    sums = reals @ coarse
    if fine.any():
        sums += reals @ fine
    return sums


def pair_sums(batch: Batch, weights: NDArray[np.number] | NDArray[np.bool_], lag: int) -> Reals:
    """Sum `weights[a, b, k]` over the pairs of residues a, b that are 1 to `lag` apart.

    The result has the shape (proteins, k, lag).
    """
    table = weights.reshape(len(AMINO_ACIDS) ** 2, -1)
    sums = [weigh(count_words(batch, 2, lag=each), table) for each in range(1, lag + 1)]
    return np.stack(sums, axis=2)


def pair_means(batch: Batch, weights: NDArray[np.number] | NDArray[np.bool_], lag: int) -> Reals:
    """`pair_sums`, each divided by its number of pairs."""
    return pair_sums(batch, weights, lag) / (batch.lengths[:, None, None] - np.arange(1, lag + 1))


def _snap(values: Reals, exponents: NDArray[np.integer]) -> Reals:
    return np.ldexp(np.rint(np.ldexp(values, -exponents)), exponents)
