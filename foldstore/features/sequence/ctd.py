"""Composition, transition and distribution of three classes, for each of thirteen properties."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from foldstore.batch import Batch
from foldstore.features.labels import crossed
from foldstore.features.sequence import sequence_set
from foldstore.features.sequence.kernels import (
    Reals,
    count_words,
    encode,
    membership,
    pair_means,
    weigh,
)
from foldstore.features.sequence.scales import read_rows

_CLASSES = ("g1", "g2", "g3")
_PERCENTILES = (0, 25, 50, 75, 100)


def _columns(*parts: tuple[str, ...]) -> list[str]:
    return crossed([name for name, _ in read_rows("ctd")], *parts)


@cache
def _members() -> NDArray[np.bool_]:
    """A row for each residue, and a column for each class of each property."""
    return membership([group for _, classes in read_rows("ctd") for group in classes])


@sequence_set(lambda: _columns(_CLASSES))
def ctdc(batch: Batch) -> Reals:
    """Composition of property classes.

    Each of thirteen properties sorts the residues into three classes, g1 to g3: seven scales of
    hydrophobicity, van der Waals volume, polarity and polarizability (all from low to high), charge
    (positive, neutral, negative), secondary structure (helix, strand, coil) and solvent
    accessibility (buried, exposed, intermediate). A column is the fraction of residues in a class.

    Source: Dubchak et al., PNAS 92:8700 (1995); the classes are those of Chen et al.,
    Bioinformatics 34:2499 (2018).
    """
    return weigh(count_words(batch), _members()) / batch.lengths[:, None]


@sequence_set(lambda: _columns(("tr1221", "tr1331", "tr2332")), shortest=2)
def ctdt(batch: Batch) -> Reals:
    """Transitions between property classes.

    For each property of `ctdc`, column tr1221 is the number of adjacent pairs with one residue in
    class 1 and the other in class 2, divided by L - 1; tr1331 and tr2332 are alike.

    Source: Dubchak et al., PNAS 92:8700 (1995).
    """
    members = _members().reshape(20, -1, len(_CLASSES))
    forward = members[:, None, :, [0, 0, 1]] & members[None, :, :, [1, 2, 2]]
    return pair_means(batch, forward | forward.swapaxes(0, 1), lag=1)[:, :, 0]


@sequence_set(lambda: _columns(_CLASSES, tuple(f"residue{each}" for each in _PERCENTILES)))
def ctdd(batch: Batch) -> Reals:
    """Distribution of property classes along the chain.

    For each class of `ctdc` that has n residues in the protein, column residueP is the position of
    the k-th of them as a percentage of L, where k = max(1, floor(n P / 100)). By the published
    convention, a class that the protein lacks has zeros.

    Source: Dubchak et al., PNAS 92:8700 (1995).
    """
    counts = weigh(count_words(batch), _members()).astype(np.int64).T[:, :, None]
    ranks = np.maximum(counts * np.array(_PERCENTILES) // 100, 1) - 1
    ranks += np.cumsum(counts, axis=1) - counts
    places = np.zeros_like(ranks)
    for number, (_, classes) in enumerate(read_rows("ctd")):
        codes = encode(batch, classes)
        for code in range(len(classes)):
            found = np.flatnonzero(codes == code)
            if len(found):
                row = number * len(classes) + code
                found.take(ranks[row], mode="clip", out=places[row])
    positions = (places - batch.offsets[:-1, None] + 1) * (counts > 0)
    return (positions / batch.lengths[:, None] * 100).swapaxes(0, 1).reshape(len(batch), -1)
