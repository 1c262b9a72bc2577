"""The geometry of a backbone: N, CA, C and O of each residue, in an array (length, 4, 3)."""

from collections.abc import Iterable
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from foldstore.tracks import Floats

N, CA, C, O = range(4)  # noqa: E741

LONGEST_PEPTIDE_BOND = 2.5
"""In ångströms, as DSSP has it. Residues whose C and N are further apart lie across a break."""

LONGEST_CA_STEP = 4.3
"""The same limit for two CA atoms, which are 3.8 Å apart in a trans peptide."""

# A cube of 10 Å inside a protein holds about 8 residues.
_CELL, _MOST_IN_A_CELL = 10.0, 400

Points: TypeAlias = NDArray[np.floating]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]


def distances(first: Points, second: Points) -> Points:
    x, y, z = (first - second).T
    return np.sqrt(x * x + y * y + z * z)


def peptide_bonds(atoms: Points) -> Mask:
    """For each residue but the last, whether it is bonded to the next."""
    return distances(atoms[:-1, C], atoms[1:, N]) <= LONGEST_PEPTIDE_BOND


def ca_steps(atoms: Points) -> Mask:
    """For each residue but the last, whether the next one's CA is near enough to follow it."""
    return distances(atoms[:-1, CA], atoms[1:, CA]) <= LONGEST_CA_STEP


def compute_torsions(atoms: Points) -> Floats:
    """Phi, psi and omega in degrees, as three rows. An angle that spans a break is NaN.

    As IUPAC has it, a residue's omega is that of its bond to the next residue.
    """
    path = atoms[:, :O].reshape(-1, 3).T
    bonds = np.full((3, path.shape[1] + 2), np.nan)
    bonds[:, 1:-2] = path[:, 1:] - path[:, :-1]
    x, y, z = bonds
    lengths = np.sqrt(x * x + y * y + z * z)
    x[::3][lengths[::3] > LONGEST_PEPTIDE_BOND] = np.nan
    # Normals of the planes of successive bonds. Written out, since np.cross costs more than all
    # the rest for a chain of usual length.
    nx = y[:-1] * z[1:] - z[:-1] * y[1:]
    ny = z[:-1] * x[1:] - x[:-1] * z[1:]
    nz = x[:-1] * y[1:] - y[:-1] * x[1:]
    sines = lengths[1:-1] * (x[:-2] * nx[1:] + y[:-2] * ny[1:] + z[:-2] * nz[1:])
    cosines = nx[:-1] * nx[1:] + ny[:-1] * ny[1:] + nz[:-1] * nz[1:]
    return np.degrees(np.arctan2(sines, cosines)).reshape(-1, 3).T.astype(np.float32, order="C")


def is_crowded(points: Points) -> bool:
    """Whether far more residues share some place than in any protein, as when all are at zero."""
    if len(points) <= _MOST_IN_A_CELL:
        return False
    cells = (points[np.isfinite(points).all(axis=1)] // _CELL).astype(np.int64)
    counts = np.unique(cells @ (1 << 40, 1 << 20, 1), return_counts=True)[1]
    return bool(counts.max(initial=0) > _MOST_IN_A_CELL)


def close_pairs(points: Points, limit: float, offsets: Iterable[int]) -> tuple[Indices, Indices]:
    """The pairs i < j of points at most `limit` apart, within each part between two offsets.

    NaN points are in no pair. Neither are those of a crowded part, whose pairs would fill memory.
    """
    from scipy.spatial import KDTree

    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    found = [np.zeros((0, 2), np.intp)]
    for start, stop in pairwise(np.searchsorted(known, list(offsets)).tolist()):
        part = points[known[start:stop]]
        if not is_crowded(part):
            tree = KDTree(part, balanced_tree=False)
            found.append(tree.query_pairs(limit, output_type="ndarray") + start)
    first, second = known[np.concatenate(found).T]
    return first, second
