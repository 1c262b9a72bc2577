"""Physical and chemical properties of the whole chain."""

import numpy as np

from foldstore.batch import Batch
from foldstore.features.contract import check_range
from foldstore.features.sequence import sequence_set
from foldstore.features.sequence.kernels import (
    Counts,
    Reals,
    count_words,
    membership,
    pair_sums,
    weigh,
    word_fractions,
)
from foldstore.features.sequence.scales import matrix, read_rows, scales
from foldstore.tracks import AMINO_ACIDS

_WATER = 18.0153

# The pK values of Bjellqvist et al. That of a terminus depends on the residue that bears it.
_BASES = {"H": 5.98, "K": 10.0, "R": 12.0}
_ACIDS = {"C": 9.0, "D": 4.05, "E": 4.45, "Y": 10.0}
_N_TERMINUS = {"A": 7.59, "E": 7.7, "M": 7.0, "P": 8.36, "S": 6.93, "T": 6.82, "V": 7.44}
_C_TERMINUS = {"D": 4.55, "E": 4.75}
_OTHER_N_TERMINUS, _OTHER_C_TERMINUS = 7.5, 3.55

_ELEMENTS = ("carbon", "hydrogen", "nitrogen", "oxygen", "sulfur")


def _protparam_columns(ph: float) -> list[str]:
    check_range("ph", ph, 0, 14)
    return [
        *("length", "molecular_weight", "isoelectric_point", "charge", "gravy"),
        *("instability_index", "aliphatic_index", "extinction_reduced", "extinction_cystines"),
        *("aromaticity", "helix_fraction", "turn_fraction", "sheet_fraction"),
    ]


@sequence_set(_protparam_columns)
def protparam(batch: Batch, ph: float = 7.0) -> Reals:
    """The properties that ProtParam gives, as Biopython computes them.

    - length is L, and molecular_weight the average mass in daltons.
    - charge is the net charge at `ph`, and isoelectric_point the pH at which it is zero, by the pK
      values of Bjellqvist et al., Electrophoresis 14:1023 (1993) and 15:529 (1994).
    - gravy is the mean hydropathy of Kyte and Doolittle, J Mol Biol 157:105 (1982).
    - instability_index is 10 / L times the sum of the dipeptide weights of Guruprasad, Reddy and
      Pandit, Protein Eng 4:155 (1990).
    - aliphatic_index is 100 (A + 2.9 V + 3.9 (I + L)), of fractions; see Ikai, J Biochem
      88:1895 (1980).
    - extinction_reduced is 5500 W + 1490 Y, of counts, at 280 nm; extinction_cystines adds 125 for
      each pair of cysteines.
    - aromaticity, helix_fraction, turn_fraction and sheet_fraction are the fractions of FWY, AEKLM,
      DGNPS and FILTVWY.

    Departure: the isoelectric point is sought from pH 0 to 14. Biopython stops at 4.05 and 12.

    Source: Gasteiger et al., The Proteomics Protocols Handbook, 571 (2005).
    """
    counts, lengths = count_words(batch), batch.lengths
    count = dict(zip(AMINO_ACIDS, counts.T, strict=True))
    weights = np.hstack([scales("residues", "mass"), scales("aaindex", "KYTJ820101")])
    mass, hydropathy = weigh(counts, weights).T
    titration = _Titration(batch, counts)
    extinction = 5500 * count["W"] + 1490 * count["Y"]
    return np.column_stack(
        [
            lengths,
            mass - (lengths - 1) * _WATER,
            titration.isoelectric_point(),
            titration.charge(np.full(len(batch), 10**-ph)),
            hydropathy / lengths,
            10 * pair_sums(batch, matrix("instability"), lag=1).ravel() / lengths,
            100 * (count["A"] + 2.9 * count["V"] + 3.9 * (count["I"] + count["L"])) / lengths,
            extinction,
            extinction + 125 * (count["C"] // 2),
            weigh(counts, membership(["FWY", "AEKLM", "DGNPS", "FILTVWY"])) / lengths[:, None],
        ]
    )


@sequence_set(lambda: [name.lower() for name, _ in read_rows("aaindex")])
def aaindex1(batch: Batch) -> Reals:
    """AAindex means.

    The mean over the residues of each of the 553 scales of AAindex1 that have all twenty values,
    in the scale's own units. A column bears the accession number, by which www.genome.jp/aaindex
    describes the scale.

    Source: Kawashima et al., Nucleic Acids Res 36:D202 (2008).
    """
    return weigh(count_words(batch), matrix("aaindex").T) / batch.lengths[:, None]


@sequence_set([*_ELEMENTS, "bonds", "single_bonds", "double_bonds"])
def atc(batch: Batch) -> Reals:
    """Atomic and bond composition.

    The fraction of all atoms that each element has, then the numbers of bonds. As in protlearn,
    residues count as free amino acids: no water is taken off for the peptide bonds.

    Source: Kumar et al., Sci Rep 5:12512 (2015).
    """
    sums = weigh(count_words(batch), scales("residues", *_ELEMENTS, "bonds", "double_bonds"))
    atoms, bonds, double = sums[:, :-2], sums[:, -2], sums[:, -1]
    fractions = atoms / atoms.sum(axis=1, keepdims=True)
    return np.column_stack([fractions, bonds, bonds - double, double])


@sequence_set(["bits"])
def entropy(batch: Batch) -> Reals:
    """Shannon entropy of the composition.

    The sum of f log2(1 / f) over the fractions f of the amino acids that occur: from 0 to 4.32.

    Source: Shannon, Bell Syst Tech J 27:379 (1948).
    """
    fractions = word_fractions(batch)
    return (fractions * np.log2(1 / np.where(fractions > 0, fractions, 1))).sum(axis=1)


class _Titration:
    """How many of each ionizable group the proteins have, and its dissociation constant."""

    def __init__(self, batch: Batch, counts: Counts) -> None:
        side_chains = _BASES | _ACIDS
        self.amounts = np.ones((len(batch), len(side_chains) + 2))
        self.amounts[:, 2:] = counts[:, [AMINO_ACIDS.index(residue) for residue in side_chains]]
        self.acids = 1 + self.amounts[:, -len(_ACIDS) :].sum(axis=1)

        first, last = batch.codes[batch.offsets[:-1]], batch.codes[batch.offsets[1:] - 1]
        self.constants = np.empty_like(self.amounts)
        self.constants[:, 0] = _dissociation(_N_TERMINUS, _OTHER_N_TERMINUS)[first]
        self.constants[:, 1] = _dissociation(_C_TERMINUS, _OTHER_C_TERMINUS)[last]
        self.constants[:, 2:] = [10**-pk for pk in side_chains.values()]

    def charge(self, protons: Reals) -> Reals:
        """The net charge at these concentrations of protons: those bound, less one per acid."""
        return protons * (self.amounts / (protons[:, None] + self.constants)).sum(1) - self.acids

    def isoelectric_point(self) -> Reals:
        """Bisect the pH to within 1e-6."""
        ph, protons = np.full(len(self.acids), 7.0), np.full(len(self.acids), 1e-7)
        for step in 7 / 2 ** np.arange(1, 24):
            positive = self.charge(protons) > 0
            ph += np.where(positive, step, -step)
            protons *= np.where(positive, 10**-step, 10**step)
        return ph


def _dissociation(pks: dict[str, float], other: float) -> Reals:
    return np.array([10 ** -pks.get(residue, other) for residue in AMINO_ACIDS])
