"""Means along the chain of accessibility, backbone angles and profiles."""

import numpy as np
from numpy.typing import NDArray

from foldstore.batch import UNKNOWN, Batch
from foldstore.features.contract import feature_set
from foldstore.features.segments import ratio
from foldstore.tracks import AMINO_ACIDS


def _known_mean(batch: Batch, values: NDArray[np.floating]) -> NDArray[np.float64]:
    known = np.isfinite(values)
    owners = batch.owners[known]
    return np.bincount(owners, values[known], len(batch)) / np.bincount(owners, None, len(batch))


@feature_set(["rsa"], inputs=["rsa"], undefined="no residue has an accessibility")
def rsa_mean(batch: Batch) -> NDArray[np.float64]:
    """The mean relative solvent accessibility, from 0 (buried) to 1 (exposed).

    Formula: the mean over the residues that have a value; NULL if none has.
    Source: Li, Wu and Chen, J. Biomedical Science and Engineering 6:1161 (2013).
    Departure: the paper's values are Real-SPINE 3's; here they are those of the dataset's source.
    Unknown residues count if they have a value. Any length is defined.
    """
    return _known_mean(batch, batch.rsa.rsa)


@feature_set(["phi", "psi"], inputs=["torsions"], undefined="no residue has a phi, or none a psi")
def torsion_mean(batch: Batch) -> NDArray[np.float64]:
    """The mean backbone angles phi and psi, in degrees from -180 to 180.

    Formula: atan2(mean sine, mean cosine) over the residues that have the angle; NULL if none has,
    as in a chain of one residue.
    Source: Li, Wu and Chen, J. Biomedical Science and Engineering 6:1161 (2013).
    Departure: the mean is circular, so that 179 and -179 give 180 and not 0. The paper's angles
    are Real-SPINE 3's; here they are those of the dataset's source.
    Unknown residues count if they have the angle.
    """
    means = []
    for degrees in (batch.torsions.phi, batch.torsions.psi):
        angles = np.radians(degrees, dtype=np.float64)
        sine, cosine = _known_mean(batch, np.sin(angles)), _known_mean(batch, np.cos(angles))
        means.append(np.degrees(np.arctan2(sine, cosine)))
    return np.column_stack(means)


@feature_set(
    [
        f"{half}_{letter}"
        for half in ("score", "own_score", "percent", "own_percent")
        for letter in AMINO_ACIDS.lower()
    ],
    inputs=["pssm"],
)
def pssm_summary(batch: Batch) -> NDArray[np.float64]:
    """Both halves of a PSSM, averaged by column and by the residue's own type.

    Formula: score_x is the mean of column x of the log-odds over the whole chain. own_score_x is
    its mean over the residues that are x, which is how well x is conserved, or 0 if there is none.
    percent_x and own_percent_x are the same for the weighted percentages.
    Source: Li, Wu and Chen, J. Biomedical Science and Engineering 6:1161 (2013).
    Departure: the paper leaves the details to Mizianty and Kurgan (2009); these 80 are a reading.
    Unknown residues count in the column means only. Any length is defined.
    """
    known = np.flatnonzero(batch.codes != UNKNOWN)
    codes = batch.codes[known]
    cells, size = batch.owners[known] * UNKNOWN + codes, len(batch) * UNKNOWN
    counts = np.bincount(cells, None, size)
    means = []
    for half in (batch.pssm.scores, batch.pssm.percents):
        sums = np.add.reduceat(half, batch.offsets[:-1], dtype=np.int32)
        own = ratio(np.bincount(cells, half[known, codes], size), counts)
        means += [sums / batch.lengths[:, None], own.reshape(len(batch), UNKNOWN)]
    return np.hstack(means)
