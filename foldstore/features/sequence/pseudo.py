"""Chou's descriptors, which add terms for the order of the residues to their composition."""

from functools import partial

import numpy as np

from foldstore.batch import Batch
from foldstore.features.contract import check_choice, check_range
from foldstore.features.labels import BLAST_INDICES, BLAST_ORDER, crossed, lags, suffixed, words
from foldstore.features.sequence import NOTES, sequence_set
from foldstore.features.sequence.kernels import Reals, count_words, pair_means, pair_sums
from foldstore.features.sequence.scales import matrix, scales, standardize

_DISTANCES = ("schneider", "grantham")
_AMPHIPHILIC = ("hydrophobicity", "hydrophilicity")
_RESIDUES = words(BLAST_ORDER, 1)

_pseudo_set = partial(
    sequence_set,
    shortest=lambda lag: lag + 1,
    notes=(
        "With w the `weight` and T the sum of the order terms t, a residue's column is\n"
        "f / (1 + w T), and a term's is w t / (1 + w T).\n\n"
        "Departure: f is the residue's count, as in iFeatureOmega and protlearn. With\n"
        f"`composition=fractions` it is the fraction, as Chou has it.\n\n{NOTES}"
    ),
)


def _checked_lags(lag: int, weight: float, composition: str) -> list[str]:
    check_range("weight", weight, 0, 1_000)
    check_choice("composition", composition, ("counts", "fractions"))
    return lags(lag)


def _qsorder_columns(lag: int, weight: float, composition: str) -> list[str]:
    terms = _checked_lags(lag, weight, composition)
    return crossed(_DISTANCES, _RESIDUES) + crossed(_DISTANCES, terms)


def _paac_columns(lag: int, weight: float, composition: str) -> list[str]:
    return _RESIDUES + _checked_lags(lag, weight, composition)


def _apaac_columns(lag: int, weight: float, composition: str) -> list[str]:
    return _RESIDUES + suffixed(_AMPHIPHILIC, _checked_lags(lag, weight, composition))


@sequence_set(lambda lag: crossed(_DISTANCES, lags(lag)), shortest=lambda lag: lag + 1)
def socnumber(batch: Batch, lag: int = 3) -> Reals:
    """Sequence-order-coupling numbers.

    For each d from 1 to `lag`, the mean over the L - d pairs of the squared distance between
    residues i and i + d: first by Schneider and Wrede's distances, then by Grantham's. protlearn
    and propy give the sum instead.

    Source: Chou, Biochem Biophys Res Commun 278:477 (2000).
    """
    return pair_means(batch, _squared_distances(), lag).reshape(len(batch), -1)


@_pseudo_set(_qsorder_columns)
def qsorder(batch: Batch, lag: int = 3, weight: float = 0.05, composition: str = "counts") -> Reals:
    """Quasi-sequence-order descriptors.

    The order term for each d from 1 to `lag` is the sum of the squared distances between residues i
    and i + d. There is one descriptor for Schneider and Wrede's distances and one for Grantham's.

    Source: Chou, Biochem Biophys Res Commun 278:477 (2000).
    """
    terms = pair_sums(batch, _squared_distances(), lag)
    return _blend(batch, terms, weight, composition)


@_pseudo_set(_paac_columns)
def paac(batch: Batch, lag: int = 3, weight: float = 0.05, composition: str = "counts") -> Reals:
    """Pseudo amino acid composition.

    The order term for each d from 1 to `lag` (Chou's lambda) is the mean squared difference between
    residues i and i + d, over the L - d pairs and three standardized scales: hydrophobicity,
    hydrophilicity and the mass of the side chain.

    Source: Chou, Proteins 43:246 (2001).
    """
    values = standardize(scales("residues", *_AMPHIPHILIC, "side_chain_mass"))
    terms = pair_means(batch, ((values[:, None] - values) ** 2).mean(axis=2), lag)
    return _blend(batch, terms, weight, composition)


@_pseudo_set(_apaac_columns, undefined="1 + w T is zero")
def apaac(batch: Batch, lag: int = 3, weight: float = 0.05, composition: str = "counts") -> Reals:
    """Amphiphilic pseudo amino acid composition.

    There are two order terms for each d from 1 to `lag` (Chou's lambda): the mean of h(i) h(i + d)
    over the L - d pairs, for standardized hydrophobicity and for standardized hydrophilicity.

    Source: Chou, Bioinformatics 21:10 (2005).
    """
    values = standardize(scales("residues", *_AMPHIPHILIC))
    terms = pair_means(batch, values[:, None] * values, lag).swapaxes(1, 2)
    return _blend(batch, terms.reshape(len(batch), 1, -1), weight, composition)


def _squared_distances() -> Reals:
    return np.dstack([matrix("schneider_wrede"), matrix("grantham")]) ** 2


def _blend(batch: Batch, terms: Reals, weight: float, composition: str) -> Reals:
    """The residues' columns, then the terms', for terms of shape (proteins, descriptors, terms)."""
    divisors = batch.lengths[:, None] if composition == "fractions" else 1
    residues = count_words(batch)[:, BLAST_INDICES] / divisors
    total = 1 + weight * terms.sum(axis=2, keepdims=True)
    parts = (residues[:, None], weight * terms)
    return np.hstack([(part / total).reshape(len(batch), -1) for part in parts])
