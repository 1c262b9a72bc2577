"""Composition over a few chemical groups of residues."""

import numpy as np

from foldstore.batch import Batch
from foldstore.features.labels import gaps, suffixed, words
from foldstore.features.sequence import sequence_set
from foldstore.features.sequence.kernels import Reals, count_words, spaced_pairs, word_fractions

_GROUPS = ("AGILMV", "FWY", "HKR", "DE", "CNPQST")
_NAMES = ("aliphatic", "aromatic", "positive", "negative", "uncharged")

_TRIAD_CLASSES = ("AGV", "FILP", "MSTY", "HNQW", "KR", "DE", "C")
_TRIADS = words([f"g{number}" for number in range(1, len(_TRIAD_CLASSES) + 1)], 3)


@sequence_set(_NAMES)
def gaac(batch: Batch) -> Reals:
    """Grouped amino acid composition.

    The fraction of the residues that are aliphatic (AGILMV), aromatic (FWY), positive (HKR),
    negative (DE) and uncharged (CNPQST).

    Source: Chen et al., Bioinformatics 34:2499 (2018).
    """
    return word_fractions(batch, 1, _GROUPS)


@sequence_set(words(_NAMES, 2), shortest=2)
def gdpc(batch: Batch) -> Reals:
    """Grouped dipeptide composition.

    The number of each pair of adjacent groups, divided by L - 1. The groups are those of `gaac`.

    Source: Chen et al., Bioinformatics 34:2499 (2018).
    """
    return word_fractions(batch, 2, _GROUPS)


@sequence_set(words(_NAMES, 3), shortest=3)
def gtpc(batch: Batch) -> Reals:
    """Grouped tripeptide composition.

    The number of each triple of adjacent groups, divided by L - 2. The groups are those of `gaac`.

    Source: Chen et al., Bioinformatics 34:2499 (2018).
    """
    return word_fractions(batch, 3, _GROUPS)


@sequence_set(lambda gap: suffixed(words(_NAMES, 2), gaps(gap)), shortest=lambda gap: gap + 2)
def cksaagp(batch: Batch, gap: int = 3) -> Reals:
    """Composition of k-spaced pairs of groups.

    For each k from 0 to `gap`, the number of each pair of groups with k residues between them,
    divided by L - k - 1. The groups are those of `gaac`.

    Source: Chen et al., Bioinformatics 34:2499 (2018).
    """
    return spaced_pairs(batch, _GROUPS, gap + 1)


@sequence_set(_TRIADS, shortest=3)
def ctriad(batch: Batch) -> Reals:
    """Conjoint triads.

    Residues fall into seven classes, g1 to g7: AGV, FILP, MSTY, HNQW, KR, DE and C. With f the
    number of times that a triple of classes occurs, its column is (f - min f) / max f.

    Source: Shen et al., PNAS 104:4337 (2007).
    """
    return _scaled_triads(batch, 1)


@sequence_set(lambda gap: suffixed(_TRIADS, gaps(gap)), shortest=lambda gap: 2 * gap + 3)
def ksctriad(batch: Batch, gap: int = 3) -> Reals:
    """Conjoint k-spaced triads.

    For each k from 0 to `gap`, the values of `ctriad` for triples with k residues between each
    member and the next.

    Source: Chen et al., Bioinformatics 34:2499 (2018).
    """
    return np.hstack([_scaled_triads(batch, lag) for lag in range(1, gap + 2)])


def _scaled_triads(batch: Batch, lag: int) -> Reals:
    counts = count_words(batch, 3, _TRIAD_CLASSES, lag)
    return (counts - counts.min(axis=1, keepdims=True)) / counts.max(axis=1, keepdims=True)
