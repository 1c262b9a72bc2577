"""Per-residue data. Every field of a track is as long as its protein, or None if not given.

Arrays hold NaN where a residue has no value. Tracks of several proteins, laid end to end, are
again a track: that is how features see them.
"""

from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
"""The standard residues, in the order of every profile column and residue code."""

UNKNOWN_RESIDUES = "XBZJUO"

Floats: TypeAlias = NDArray[np.float32]

_THREE_STATES = str.maketrans("GIBTSP-?", "HHECCCCC")


@dataclass(frozen=True, eq=False)
class SecondaryStructure:
    """States H, E and C; DSSP's eight, with - for a loop and ? for a residue that was not seen."""

    kind: ClassVar[str] = "ss"
    ss3: str
    ss8: str | None = None
    p_h: Floats | None = None
    p_e: Floats | None = None
    p_c: Floats | None = None

    @classmethod
    def of_dssp(cls, ss8: str) -> Self:
        """From DSSP's states: H, G and I are helix, E and B are strand, and the rest is coil."""
        return cls(ss8.translate(_THREE_STATES), ss8)


@dataclass(frozen=True, eq=False)
class Accessibility:
    """Relative solvent accessibility, from 0 to 1."""

    kind: ClassVar[str] = "rsa"
    rsa: Floats


@dataclass(frozen=True, eq=False)
class Torsions:
    """Backbone angles in degrees."""

    kind: ClassVar[str] = "torsions"
    phi: Floats
    psi: Floats


@dataclass(frozen=True, eq=False)
class Backbone:
    """Coordinates in ångströms, angles in degrees, and the author's residue ids."""

    kind: ClassVar[str] = "backbone"
    atoms: Floats
    """Shape (length, 4, 3): N, CA, C and O."""
    chain: NDArray[np.str_]
    number: NDArray[np.int32]
    insertion: str
    """An insertion code for each residue, or a space."""
    phi: Floats
    psi: Floats
    omega: Floats
    plddt: Floats | None = None


@dataclass(frozen=True, eq=False)
class Pssm:
    """Both halves of a PSI-BLAST profile, each of shape (length, 20), in `AMINO_ACIDS` order."""

    kind: ClassVar[str] = "pssm"
    scores: NDArray[np.int8]
    percents: NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Hmm:
    """Emission probabilities of the match states, of shape (length, 20), in `AMINO_ACIDS` order."""

    kind: ClassVar[str] = "hmm"
    emissions: Floats


Track: TypeAlias = SecondaryStructure | Accessibility | Torsions | Backbone | Pssm | Hmm

TRACK_TYPES: dict[str, type[Track]] = {
    track.kind: track
    for track in (SecondaryStructure, Accessibility, Torsions, Backbone, Pssm, Hmm)
}


def maximum_area(sequence: str) -> Floats:
    """The area in square ångströms that counts as fully exposed, for each residue.

    These are the theoretical maxima of Tien et al. (PLoS ONE 8:e80635, 2013). Unknown residues
    have NaN.
    """
    areas = np.full(256, np.nan, np.float32)
    areas[list(AMINO_ACIDS.encode())] = (
        *(129, 167, 193, 223, 240, 104, 224, 197, 236, 201),
        *(224, 195, 159, 225, 274, 155, 172, 174, 285, 263),
    )
    return areas[np.frombuffer(sequence.encode(), np.uint8)]
