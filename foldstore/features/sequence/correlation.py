"""Correlation of AAindex scales between residues that are a few positions apart."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np

from foldstore.batch import Batch
from foldstore.errors import UsageError
from foldstore.features.labels import crossed, lags
from foldstore.features.sequence import NOTES, sequence_set
from foldstore.features.sequence.kernels import Reals, count_words, pair_means, weigh
from foldstore.features.sequence.scales import parse_accessions, scales, standardize

_SCALES = "ANDN920101+ARGP820101+ARGP820102+ARGP820103+BEGF750101+BEGF750102+BEGF750103+BHAR880101"
_CONSTANT = "a scale has the same value for every residue"

_correlation_set = partial(
    sequence_set,
    shortest=lambda lag: lag + 1,
    notes=(
        "`aaindex` lists accession numbers of AAindex, joined by +. Each scale is first given\n"
        "a mean of 0 and a variance of 1 over the twenty amino acids. x(i) is its value at\n"
        f"residue i, m its mean over the protein, and d runs from 1 to `lag`.\n\n{NOTES}"
    ),
)


def _auto_columns(lag: int, aaindex: str) -> list[str]:
    return crossed([name.lower() for name in parse_accessions(aaindex)], lags(lag))


def _cross_columns(lag: int, aaindex: str) -> list[str]:
    names = [name.lower() for name in parse_accessions(aaindex)]
    if len(names) < 2:
        raise UsageError(f"aaindex must name at least two scales, not {aaindex!r}")
    pairs = [f"{names[first]}_{names[second]}" for first, second in _cross_pairs(aaindex)]
    return crossed(pairs, lags(lag))


@_correlation_set(_auto_columns)
def nmbroto(batch: Batch, lag: int = 3, aaindex: str = _SCALES) -> Reals:
    """Normalized Moreau-Broto autocorrelation.

    The mean of x(i) x(i + d) over the L - d pairs.

    Source: Feng and Zhang, J Protein Chem 19:269 (2000).
    """
    values = _values(aaindex)
    return pair_means(batch, values[:, None] * values, lag).reshape(len(batch), -1)


@_correlation_set(_auto_columns, undefined=_CONSTANT)
def moran(batch: Batch, lag: int = 3, aaindex: str = _SCALES) -> Reals:
    """Moran autocorrelation.

    The mean of (x(i) - m) (x(i + d) - m) over the L - d pairs, divided by the mean of (x(i) - m)^2
    over the L residues. It is NULL for a scale that is constant along the protein.

    Source: Horne, Biopolymers 27:451 (1988).
    """
    values = _values(aaindex)
    covariances = _covariances(batch, values, _auto_pairs(aaindex), lag)
    return (covariances / _variances(batch, values)).reshape(len(batch), -1)


@_correlation_set(_auto_columns, undefined=_CONSTANT)
def geary(batch: Batch, lag: int = 3, aaindex: str = _SCALES) -> Reals:
    """Geary autocorrelation.

    Half the mean of (x(i) - x(i + d))^2 over the L - d pairs, divided by the sum of (x(i) - m)^2
    over L - 1. It is NULL for a scale that is constant along the protein.

    Source: Sokal and Thomson, Am J Phys Anthropol 129:121 (2006).
    """
    values, lengths = _values(aaindex), batch.lengths[:, None, None]
    halves = pair_means(batch, (values[:, None] - values) ** 2 / 2, lag)
    return (halves / _variances(batch, values) * (lengths - 1) / lengths).reshape(len(batch), -1)


@_correlation_set(_auto_columns)
def ac(batch: Batch, lag: int = 3, aaindex: str = _SCALES) -> Reals:
    """Auto-covariance.

    The mean of (x(i) - m) (x(i + d) - m) over the L - d pairs.

    Source: Guo et al., Nucleic Acids Res 36:3025 (2008).
    """
    return _covariances(batch, _values(aaindex), _auto_pairs(aaindex), lag).reshape(len(batch), -1)


@_correlation_set(_cross_columns)
def cc(batch: Batch, lag: int = 3, aaindex: str = _SCALES) -> Reals:
    """Cross-covariance.

    For each ordered pair of different scales x and y, with means m and n, the mean of
    (x(i) - m) (y(i + d) - n) over the L - d pairs.

    Source: Guo et al., Nucleic Acids Res 36:3025 (2008).
    """
    return _covariances(batch, _values(aaindex), _cross_pairs(aaindex), lag).reshape(len(batch), -1)


@_correlation_set(lambda lag, aaindex: _auto_columns(lag, aaindex) + _cross_columns(lag, aaindex))
def acc(batch: Batch, lag: int = 3, aaindex: str = _SCALES) -> Reals:
    """Auto- and cross-covariance.

    The columns of `ac`, then those of `cc`.

    Source: Guo et al., Nucleic Acids Res 36:3025 (2008).
    """
    pairs = _auto_pairs(aaindex) + _cross_pairs(aaindex)
    return _covariances(batch, _values(aaindex), pairs, lag).reshape(len(batch), -1)


def _values(aaindex: str) -> Reals:
    return standardize(scales("aaindex", *parse_accessions(aaindex)))


def _auto_pairs(aaindex: str) -> list[tuple[int, int]]:
    return [(scale, scale) for scale in range(len(parse_accessions(aaindex)))]


def _cross_pairs(aaindex: str) -> list[tuple[int, int]]:
    unordered = combinations(range(len(parse_accessions(aaindex))), 2)
    return [pair for first, second in unordered for pair in ((first, second), (second, first))]


def _means(batch: Batch, values: Reals) -> Reals:
    return (weigh(count_words(batch), values) / batch.lengths[:, None])[:, :, None]


def _variances(batch: Batch, values: Reals) -> Reals:
    """The variance of each scale along each protein, or NaN where only rounding is left of it."""
    means, squares = np.split(_means(batch, np.hstack([values, values**2])), 2, axis=1)
    variances = squares - means**2
    return np.where(variances > 1e-13, variances, np.nan)


def _covariances(batch: Batch, values: Reals, pairs: Sequence[tuple[int, int]], lag: int) -> Reals:
    """Shape (proteins, pairs, lag), from the means of x(i) y(i + d), of x(i) and of y(i + d)."""
    first, second = np.transpose(pairs)
    leading, trailing = np.broadcast_arrays(values[:, None], values)
    weights = np.dstack([leading, trailing, leading[:, :, first] * trailing[:, :, second]])
    count = values.shape[1]
    heads, tails, products = np.split(pair_means(batch, weights, lag), [count, 2 * count], axis=1)
    means = _means(batch, values)
    return (
        products - heads[:, first] * means[:, second] - means[:, first] * (tails - means)[:, second]
    )
