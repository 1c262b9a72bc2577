"""How often single residues, pairs and triples occur."""

import numpy as np

from foldstore.batch import Batch
from foldstore.features.contract import check_choice, check_range
from foldstore.features.labels import MAX_LAG, gaps, suffixed, words
from foldstore.features.sequence import sequence_set
from foldstore.features.sequence.kernels import Reals, count_words, spaced_pairs, word_fractions
from foldstore.tracks import AMINO_ACIDS

_CODONS = np.array([4, 2, 2, 2, 2, 4, 2, 3, 2, 6, 1, 2, 4, 2, 6, 6, 4, 4, 1, 2])
"""How many codons of the standard genetic code each of `AMINO_ACIDS` has."""

_CLUSTERINGS = {
    20: list(AMINO_ACIDS),
    19: ["A", "C", "D", "E", "FY", *"GHIKLMNPQRSTVW"],
    14: [*"ACDEFG", "HKQR", "IMV", *"LNPST", "WY"],
    13: [*"ACDE", "FM", "G", "HPQWY", "IL", "KR", *"NSTV"],
}


@sequence_set(words(AMINO_ACIDS, 1))
def aac(batch: Batch) -> Reals:
    """Amino acid composition.

    Column a is N(a) / L, the fraction of the residues that are a.

    Source: Nakashima, Nishikawa and Ooi, J Biochem 99:153 (1986).
    """
    return word_fractions(batch)


@sequence_set(words(AMINO_ACIDS, 2), shortest=2)
def dpc(batch: Batch) -> Reals:
    """Dipeptide composition.

    Column ab is N(ab) / (L - 1), the fraction of adjacent pairs that are a and then b.

    Source: Bhasin and Raghava, J Biol Chem 279:23262 (2004).
    """
    return word_fractions(batch, 2)


@sequence_set(lambda: words(AMINO_ACIDS, 3), shortest=3)
def tpc(batch: Batch) -> Reals:
    """Tripeptide composition.

    Column abc is N(abc) / (L - 2), the fraction of overlapping triples that are a, b and c.

    Source: Chen et al., Bioinformatics 34:2499 (2018).
    """
    return word_fractions(batch, 3)


@sequence_set(words(AMINO_ACIDS, 2), shortest=2)
def dde(batch: Batch) -> Reals:
    """Dipeptide deviation from the expected mean.

    Column ab is (D - M) / sqrt(M (1 - M) / (L - 1)). D is the dipeptide's fraction, and M is the
    product of the shares that a and b have of the 61 sense codons.

    Source: Saravanan and Gautham, OMICS 19:648 (2015).
    """
    shares = _CODONS / _CODONS.sum()
    expected = np.outer(shares, shares).ravel()
    deviations = (word_fractions(batch, 2) - expected) / np.sqrt(expected * (1 - expected))
    return deviations * np.sqrt(batch.lengths - 1)[:, None]


@sequence_set(lambda gap: suffixed(words(AMINO_ACIDS, 2), gaps(gap)), shortest=lambda gap: gap + 2)
def cksaap(batch: Batch, gap: int = 3) -> Reals:
    """Composition of k-spaced amino acid pairs.

    For each k from 0 to `gap`, column ab_gapk is the number of times that a is followed by b with
    k residues between them, divided by L - k - 1.

    Source: Chen, Kurgan and Ruan, BMC Struct Biol 7:25 (2007).
    """
    return spaced_pairs(batch, AMINO_ACIDS, gap + 1)


@sequence_set(words(AMINO_ACIDS, 2), shortest=2)
def asdc(batch: Batch) -> Reals:
    """Adaptive skip dipeptide composition.

    Column ab is the number of times that a comes before b, at any distance, divided by the number
    of pairs, L (L - 1) / 2.

    Source: Wei et al., Bioinformatics 34:4007 (2018).
    """
    counts = count_words(batch)
    cells = batch.owners * len(AMINO_ACIDS) + batch.codes
    pairs = np.empty((len(batch), len(AMINO_ACIDS), len(AMINO_ACIDS)))
    for first in range(len(AMINO_ACIDS)):
        # A running count of this residue, which drops back to zero where a protein starts.
        steps = np.zeros(len(cells), np.int64)
        steps[1:] = batch.codes[:-1] == first
        steps[batch.offsets[1:-1]] -= counts[:-1, first]
        pairs[:, first] = np.bincount(cells, np.cumsum(steps), counts.size).reshape(counts.shape)
    return pairs.reshape(len(batch), -1) / (batch.lengths * (batch.lengths - 1) / 2)[:, None]


def _distancepair_columns(distance: int, groups: int) -> list[str]:
    check_range("distance", distance, 0, MAX_LAG)
    check_choice("groups", groups, _CLUSTERINGS)
    letters = "".join(group[0] for group in _CLUSTERINGS[groups])
    distances = [f"distance{each}" for each in range(1, distance + 1)]
    return words(letters, 1) + suffixed(words(letters, 2), distances)


@sequence_set(_distancepair_columns, shortest=lambda distance: distance + 1)
def distancepair(batch: Batch, distance: int = 0, groups: int = 20) -> Reals:
    """Composition of distance pairs, over a reduced alphabet.

    The fraction of each group; then, for each d from 1 to `distance`, the number of each pair of
    groups that are d apart, divided by L - d. With the defaults this equals `aac`.

    `groups` is 20, 19 (which merges FY), 14 (HKQR, IMV, WY) or 13 (FM, HPQWY, IL, KR). A group's
    columns bear its first letter.

    Source: Liu et al., PLoS ONE 9:e106691 (2014).
    """
    alphabet = _CLUSTERINGS[groups]
    singles = word_fractions(batch, 1, alphabet)
    return np.hstack([singles, spaced_pairs(batch, alphabet, distance)]) if distance else singles
