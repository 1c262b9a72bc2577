"""POSSUM's column transformations: products and differences of the rows of nearby residues."""

import numpy as np

from foldstore.batch import Batch
from foldstore.features.contract import check_range
from foldstore.features.labels import BLAST_ORDER, MAX_LAG, lags, suffixed, words
from foldstore.features.profile import pssm_set
from foldstore.features.profile.kernels import (
    Reals,
    auto_covariances,
    by_protein,
    column_means,
    pair_products,
    percents,
    scores,
    squared_differences,
    trimmed_sums,
)

_RESIDUES = words(BLAST_ORDER, 1)
_PAIRS = words(BLAST_ORDER, 2)
_DIFFERENT = np.flatnonzero([pair[0] != pair[1] for pair in _PAIRS])


@pssm_set(_PAIRS, shortest=2)
def dpc_pssm(batch: Batch) -> Reals:
    """Dipeptide composition of the PSSM.

    Column ab is the mean of S(i, a) S(i + 1, b) over the L - 1 pairs.

    Source: Liu, Zheng and Wang, Biochimie 92:1330 (2010).
    """
    products = pair_products(batch, scores(batch), [1]).reshape(len(batch), -1)
    return products / (batch.lengths - 1)[:, None]


@pssm_set(_PAIRS, shortest=2, undefined="the products for an amino acid sum to zero")
def tpc_pssm(batch: Batch) -> Reals:
    """Transition probability composition of the PSSM.

    With M(a, b) the sum of S(i, a) S(i + 1, b), column ab is M(a, b) divided by the sum of M(c, b)
    over the twenty c. That is how POSSUM normalizes; scores have signs, so the values are not
    probabilities. They are NULL where the divisor is zero.

    Source: Zhang, Ye and Yuan, J Biomol Struct Dyn 29:634 (2012).
    """
    products = pair_products(batch, scores(batch), [1])[:, 0]
    return (products / products.sum(axis=1, keepdims=True)).reshape(len(batch), -1)


def _bigram_columns(lag: int) -> list[str]:
    check_range("lag", lag, 1, MAX_LAG)
    return _PAIRS


@pssm_set(_bigram_columns, shortest=lambda lag: lag + 1)
def k_separated_bigrams_pssm(batch: Batch, lag: int = 1) -> Reals:
    """k-separated bigrams of the PSSM.

    Column ab is the sum of P(i, a) P(i + `lag`, b), where P is not the score but the PSSM's
    weighted percentage, divided by 100. A row whose percentages are all zero adds nothing.

    Source: Saini et al., J Software 11:756 (2016).
    """
    return pair_products(batch, percents(batch), [lag]).reshape(len(batch), -1) / 100**2


@pssm_set(lambda: words(BLAST_ORDER, 3), shortest=3)
def tri_gram_pssm(batch: Batch) -> Reals:
    """Trigrams of the PSSM.

    Column abc is the sum of P(i, a) P(i + 1, b) P(i + 2, c), where P is not the score but the
    PSSM's weighted percentage, divided by 100. A row whose percentages are all zero adds nothing.

    Source: Paliwal et al., IEEE Trans Nanobioscience 13:44 (2014).
    """
    sums = np.empty((len(batch), len(_PAIRS), len(_RESIDUES)))
    for protein, rows in enumerate(by_protein(batch, percents(batch))):
        # With the residues along the last axis, the outer product runs in long vector loops.
        columns = rows.T.astype(np.float64, order="C")
        pairs = (columns[:, None, :-2] * columns[:, 1:-1]).reshape(len(_PAIRS), -1)
        sums[protein] = pairs @ columns[:, 2:].T
    return sums.reshape(len(batch), -1) / 100**3


@pssm_set(_PAIRS, shortest=3)
def eedp(batch: Batch) -> Reals:
    """Evolutionary difference formula of the PSSM.

    Column ab is the mean of ((S(i - 1, a) - S(i + 1, b)) / 2)^2 over the L - 2 inner residues.

    Source: Zhang, Zhao and Kong, J Theor Biol 355:105 (2014).
    """
    return squared_differences(batch, scores(batch), 2).reshape(len(batch), -1) / 4


@pssm_set(_RESIDUES, shortest=3)
def edp(batch: Batch) -> Reals:
    """Mean evolutionary difference of the PSSM.

    Column b is the mean, over the twenty a, of column ab of `eedp`.

    Source: Zhang, Zhao and Kong, J Theor Biol 355:105 (2014).
    """
    return squared_differences(batch, scores(batch), 2).mean(axis=1) / 4


@pssm_set(lambda lag: suffixed(_RESIDUES, lags(lag)), shortest=lambda lag: lag + 1)
def pssm_ac(batch: Batch, lag: int = 10) -> Reals:
    """Auto-covariance of the PSSM.

    With m(a) the mean of column a, and for each d from 1 to `lag`, the mean of
    (S(i, a) - m(a)) (S(i + d, a) - m(a)) over the L - d pairs.

    Departure: pssmpro divides this by L once more, which the definition does not.

    Source: Dong, Zhou and Guan, Bioinformatics 25:2655 (2009).
    """
    return auto_covariances(batch, scores(batch), lag)


@pssm_set(
    lambda lag: suffixed([_PAIRS[each] for each in _DIFFERENT], lags(lag)),
    shortest=lambda lag: lag + 1,
)
def pssm_cc(batch: Batch, lag: int = 10) -> Reals:
    """Cross-covariance of the PSSM.

    With m(a) the mean of column a, for each d from 1 to `lag` and each ordered pair of different
    amino acids, the mean of (S(i, a) - m(a)) (S(i + d, b) - m(b)) over the L - d pairs.

    Departure: pssmpro divides this by L once more, which the definition does not.

    Source: Dong, Zhou and Guan, Bioinformatics 25:2655 (2009).
    """
    profile, distances = scores(batch), range(1, lag + 1)
    pairs = (batch.lengths[:, None] - np.array(distances))[:, :, None]
    means = column_means(batch, profile)[:, None]
    heads, tails = trimmed_sums(batch, profile, lag)
    # Centring after the products are summed keeps those whole numbers.
    sums = pair_products(batch, profile, distances)
    sums -= heads[..., None] * means[:, :, None]
    sums -= means[..., None] * (tails - pairs * means)[:, :, None]
    different = sums.reshape(len(batch), lag, -1).take(_DIFFERENT, axis=2)
    return (different / pairs).reshape(len(batch), -1)
