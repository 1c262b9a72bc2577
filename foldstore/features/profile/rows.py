"""POSSUM's row transformations: sums of the PSSM's rows, by residue type or by position."""

import numpy as np

from foldstore.batch import UNKNOWN, Batch
from foldstore.errors import UsageError
from foldstore.features.contract import check_range
from foldstore.features.labels import BLAST_INDICES, BLAST_ORDER, MAX_LAG, crossed, words
from foldstore.features.profile import pssm_set
from foldstore.features.profile.kernels import (
    Profile,
    Reals,
    column_means,
    column_sums,
    first_rows,
    scores,
)

_RESIDUES = words(BLAST_ORDER, 1)
_PAIRS = words(BLAST_ORDER, 2)
_BLOCKS = 20


@pssm_set(_RESIDUES)
def aac_pssm(batch: Batch) -> Reals:
    """Amino acid composition of the PSSM.

    Column a is the mean of S(i, a) over the residues.

    Source: Liu, Zheng and Wang, Biochimie 92:1330 (2010).
    """
    return column_means(batch, batch.pssm.scores)[:, BLAST_INDICES]


@pssm_set(_RESIDUES, undefined="the PSSM has no positive score")
def d_fpssm(batch: Batch) -> Reals:
    """Column sums of the filtered PSSM.

    With d(a) the sum of the positive scores in column a, the value is (d(a) - min d) / (L max d).

    Source: Zahiri et al., Genomics 102:237 (2013).
    """
    sums = column_sums(batch, np.maximum(batch.pssm.scores, 0))[:, BLAST_INDICES]
    least, most = sums.min(axis=1, keepdims=True), sums.max(axis=1, keepdims=True)
    return (sums - least) / (most * batch.lengths[:, None])


@pssm_set(_PAIRS)
def s_fpssm(batch: Batch) -> Reals:
    """Sums of the filtered PSSM by residue type.

    Column ab is the sum of S(i, b) over the residues i that are a, taking only scores from 1 to 7.
    An unknown residue belongs to no type.

    Source: Zahiri et al., Genomics 102:237 (2013).
    """
    values = batch.pssm.scores
    return _sums_by_type(batch, values * ((values > 0) & (values <= 7)))


@pssm_set(_PAIRS)
def pssm_composition(batch: Batch) -> Reals:
    """Composition of the PSSM by residue type.

    Column ab is the sum of S(i, b) over the residues i that are a, divided by L. An unknown residue
    belongs to no type.

    Source: Zou, Nan and Hu, Bioinformatics 29:3135 (2013).
    """
    return _sums_by_type(batch, batch.pssm.scores) / batch.lengths[:, None]


@pssm_set(_PAIRS)
def rpm_pssm(batch: Batch) -> Reals:
    """Residue probing of the PSSM.

    Column ab is the sum of the positive S(i, b) over the residues i that are a, divided by L. An
    unknown residue belongs to no type.

    Source: Jeong, Lin and Chen, IEEE/ACM Trans Comput Biol Bioinform 8:308 (2011).
    """
    return _sums_by_type(batch, np.maximum(batch.pssm.scores, 0)) / batch.lengths[:, None]


@pssm_set(crossed([f"block{each + 1}" for each in range(_BLOCKS)], _RESIDUES), shortest=_BLOCKS)
def ab_pssm(batch: Batch) -> Reals:
    """Average blocks of the PSSM.

    The chain is cut into 20 blocks of floor(L / 20) residues, and the last also takes those that
    are left over. A column is the mean of S(i, a) within one block.

    Source: Jeong, Lin and Chen, IEEE/ACM Trans Comput Biol Bioinform 8:308 (2011).
    """
    starts = batch.offsets[:-1, None] + np.outer(batch.lengths // _BLOCKS, np.arange(_BLOCKS))
    sizes = np.diff(starts.ravel(), append=batch.offsets[-1])
    sums = np.add.reduceat(scores(batch), starts.ravel(), dtype=np.int32)
    return (sums / sizes[:, None]).reshape(len(batch), -1)


def _smoothed_columns(window: int, positions: int) -> list[str]:
    check_range("window", window, 1, 99)
    if window % 2 == 0:
        raise UsageError(f"window must be odd, not {window}")
    check_range("positions", positions, 1, MAX_LAG)
    return crossed([f"position{each + 1}" for each in range(positions)], _RESIDUES)


@pssm_set(_smoothed_columns, shortest=lambda positions: positions)
def smoothed_pssm(batch: Batch, window: int = 7, positions: int = 50) -> Profile:
    """The smoothed start of the PSSM.

    For each of the first `positions` residues, the sum of S(i, a) over a `window` of residues that
    is centred on it, and cut off at the ends of the chain.

    Source: Cheng et al., BMC Bioinformatics 9(Suppl 12):S6 (2008).
    """
    rows = first_rows(batch, positions + window - 1) - window // 2
    inside = (rows >= batch.offsets[:-1, None]) & (rows < batch.offsets[1:, None])
    padded = batch.pssm.scores.take(rows, axis=0, mode="clip") * inside[:, :, None]
    sums = np.zeros((len(batch), positions, len(_RESIDUES)), np.int16)
    for shift in range(window):
        sums += padded[:, shift : shift + positions]
    return sums.take(BLAST_INDICES, axis=2).reshape(len(batch), -1)


def _sums_by_type(batch: Batch, profile: Profile) -> Profile:
    """Add up the rows of each type of residue. The result, not the profile, is in BLAST's order."""
    shape = (len(batch), UNKNOWN + 1, profile.shape[1])
    cells = ((batch.owners * shape[1] + batch.codes) * shape[2])[:, None] + np.arange(shape[2])
    sums = np.bincount(cells.ravel(), profile.ravel(), np.prod(shape)).reshape(shape)
    return sums.take(BLAST_INDICES, axis=1).take(BLAST_INDICES, axis=2).reshape(len(batch), -1)
