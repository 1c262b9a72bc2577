"""POSSUM's descriptors that transform both rows and columns, and those that join two others."""

import numpy as np

from foldstore.batch import Batch
from foldstore.features.contract import check_range
from foldstore.features.labels import BLAST_ORDER, MAX_LAG, crossed, lags, suffixed, words
from foldstore.features.profile import pssm_set
from foldstore.features.profile.columns import dpc_pssm, edp, eedp, tpc_pssm
from foldstore.features.profile.kernels import (
    Reals,
    centred,
    column_means,
    column_sums,
    lagged,
    scores,
    squared_differences,
)
from foldstore.features.profile.rows import aac_pssm

_RESIDUES = words(BLAST_ORDER, 1)
_RESIDUES_AND_PAIRS = _RESIDUES + words(BLAST_ORDER, 2)
_SIGNS = ("positive", "negative")
_GROUPS = ("FWY", "LM", "IV", "AST", "HN", "DEQ", "KR", "C", "G", "P")


def _pse_columns(lag: int) -> list[str]:
    check_range("lag", lag, 1, MAX_LAG)
    return suffixed(_RESIDUES, ["mean", "difference"])


@pssm_set(_pse_columns, shortest=lambda lag: lag + 1)
def pse_pssm(batch: Batch, lag: int = 1) -> Reals:
    """Pseudo PSSM.

    T is S with each row brought to a mean of 0 and a variance of 1; a constant row becomes zeros.
    Column a_mean is the mean of T(i, a), and a_difference that of (T(i, a) - T(i + `lag`, a))^2.

    Source: Chou and Shen, Biochem Biophys Res Commun 360:339 (2007).
    """
    rows = _standardized_rows(batch)
    differences = lagged(batch, rows, lag, np.subtract)
    squares = column_sums(batch, np.square(differences, out=differences))
    return np.hstack([column_means(batch, rows), squares / (batch.lengths - lag)[:, None]])


@pssm_set(
    lambda lag: crossed(_RESIDUES, _SIGNS) + crossed(_RESIDUES, lags(lag), _SIGNS),
    shortest=lambda lag: lag + 1,
    undefined="a column of the PSSM has no value of one sign to average",
)
def dp_pssm(batch: Batch, lag: int = 5) -> Reals:
    """Directional properties of the PSSM.

    T is as in `pse_pssm`. Columns a_positive and a_negative are the means of the T(i, a) of that
    sign. Then, for each d from 1 to `lag`, come the mean squares of the positive and of the
    negative differences T(i, a) - T(i + d, a). Zero counts as positive. A mean of nothing is NULL.

    Source: Juan et al., Int Conf on Complex, Intelligent and Software Intensive Systems (2009).
    """
    rows = _standardized_rows(batch)
    parts = [_means_by_sign(batch, rows, batch.lengths, power=1)]
    for each in range(1, lag + 1):
        differences = lagged(batch, rows, each, np.subtract)
        parts.append(_means_by_sign(batch, differences, batch.lengths - each, power=2))
    return np.hstack([part.reshape(len(batch), -1) for part in (parts[0], np.dstack(parts[1:]))])


@pssm_set(words(_GROUPS, 2) + suffixed(words(_GROUPS, 1), ["variance"]), shortest=2)
def rpssm(batch: Batch) -> Reals:
    """Reduced PSSM.

    R(i, s) is the mean score of group s at residue i. The groups are FWY, LM, IV, AST, HN, DEQ, KR,
    C, G and P. Column s_t is the mean of (R(i, s) - R(i + 1, t))^2 / 2 over the L - 1 pairs, and
    s_variance the variance of R(i, s) over the L residues.

    Source: Ding et al., Biochimie 97:60 (2014).
    """
    # Six times the mean of one, two or three scores is a whole number, which keeps the sums exact.
    weights = [[6 / len(group) * (each in group) for group in _GROUPS] for each in BLAST_ORDER]
    reduced = (scores(batch) @ np.array(weights)).astype(np.int16)
    pairs = squared_differences(batch, reduced, 1).reshape(len(batch), -1) / 2
    return np.hstack([pairs, column_means(batch, centred(batch, reduced) ** 2)]) / 6**2


@pssm_set(_RESIDUES_AND_PAIRS, shortest=2)
def aadp_pssm(batch: Batch) -> Reals:
    """The columns of `aac_pssm`, then those of `dpc_pssm`.

    Source: Liu, Zheng and Wang, Biochimie 92:1330 (2010).
    """
    return np.hstack([aac_pssm.function(batch), dpc_pssm.function(batch)])


@pssm_set(_RESIDUES_AND_PAIRS, shortest=2, undefined=tpc_pssm.undefined)
def aatp(batch: Batch) -> Reals:
    """The columns of `aac_pssm`, then those of `tpc_pssm`.

    Source: Zhang, Ye and Yuan, J Biomol Struct Dyn 29:634 (2012).
    """
    return np.hstack([aac_pssm.function(batch), tpc_pssm.function(batch)])


@pssm_set(_RESIDUES_AND_PAIRS, shortest=3)
def medp(batch: Batch) -> Reals:
    """The columns of `edp`, then those of `eedp`.

    Source: Zhang, Zhao and Kong, J Theor Biol 355:105 (2014).
    """
    return np.hstack([edp.function(batch), eedp.function(batch)])


def _standardized_rows(batch: Batch) -> Reals:
    # Rounding decides the sign of a tie in dp_pssm, so this sums in POSSUM's order of columns.
    rows = scores(batch).astype(np.float64)
    rows -= rows.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.square(rows).mean(axis=1, keepdims=True))
    rows /= np.where(spreads > 0, spreads, 1)
    return rows


def _means_by_sign(batch: Batch, values: Reals, counts: np.ndarray, power: int) -> Reals:
    """Shape (proteins, columns, 2). Each protein has `counts` values, and zeros after them."""
    negatives = column_sums(batch, values < 0)
    above = column_sums(batch, np.maximum(values, 0) ** power) / (counts[:, None] - negatives)
    below = column_sums(batch, np.minimum(values, 0) ** power) / negatives
    return np.dstack([above, below])
