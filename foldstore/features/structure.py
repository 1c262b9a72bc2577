"""Shape, contacts and backbone angles, from a protein's own coordinates."""

from itertools import combinations_with_replacement, product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldstore.batch import Batch
from foldstore.features.contract import check_range, feature_set
from foldstore.features.segments import STATES, ratio, residue_states
from foldstore.geometry import CA, Indices, Mask, Points, ca_steps, close_pairs, is_crowded
from foldstore.kabsch_sander import BondNetwork, cover
from foldstore.tracks import AMINO_ACIDS, SecondaryStructure

Values = NDArray[np.float64]

# The least and greatest phi, and the least and greatest psi.
_HELIX_REGIONS = ((-155, -47, -62, -52), (-117, -47, -52, -37))
_STRAND_REGIONS = (
    (-155, -138, 90, 155),
    (-140, -64, 90, 180),
    (-64, -53, 90, 100),
    (-64, -53, 110, 168),
)
_SEPARATIONS = {"local": 3, "short": 6, "medium": 12, "long": 24}
_STATE_PAIRS = list(combinations_with_replacement(range(3), 2))
_PIECE = 10_000

_NO_ANGLES = "no residue has both phi and psi, as in a chain of CA atoms only"
_NO_SHAPE = "hundreds of its residues lie in one place"
_NO_BACKBONE = f"no residue has all of N, CA, C and O, or {_NO_SHAPE}"
_SEEN = "Residues without coordinates are left out, and unknown residues count like any other."
_CONTACTS = (
    "A contact is a pair of CA atoms at most `cutoff` Å apart, and at least 3 positions apart in "
    f"the sequence. {_SEEN} Any length is defined."
)
_OWN_STATES = (
    "The states are assigned from this protein's backbone alone, whatever the dataset's source "
    "of secondary structure is. NULL for a chain of CA atoms only."
)


def torsion_states(phi: Points, psi: Points) -> NDArray[np.uint8]:
    """By the regions of Bae et al.: 0 for helix, 1 for strand, and 2 for other or no angle."""
    states = np.full(len(phi), 2, np.uint8)
    for state, regions in enumerate((_HELIX_REGIONS, _STRAND_REGIONS)):
        for left, right, low, high in regions:
            states[(left <= phi) & (phi <= right) & (low <= psi) & (psi <= high)] = state
    return states


@feature_set(["helix", "strand", "other"], inputs=["backbone"], undefined=_NO_ANGLES)
def torsion_content(batch: Batch) -> Values:
    """The shares of residues whose backbone angles are those of a helix, a strand or neither.

    Formula: (phi, psi) is helix in (-155..-47, -62..-52) or (-117..-47, -52..-37), and strand in
    (-155..-138, 90..155), (-140..-64, 90..180), (-64..-53, 90..100) or (-64..-53, 110..168),
    edges included. The shares are of the residues that have both angles, and sum to 1.
    Source: Bae, Jung, Ahn and Son, "Protein Fold Classification with Backbone Torsional Characters
    Using Multi-Class Linear Discriminant Analysis".
    Unknown residues count like any other. NULL below 3 residues, and for CA atoms only.
    """
    return _angle_shares(batch, torsion_states(batch.backbone.phi, batch.backbone.psi), 3)


def _ramachandran_columns(bins: int) -> list[str]:
    check_range("bins", bins, 2, 72)
    return [f"phi{i}_psi{j}" for i, j in product(range(1, bins + 1), repeat=2)]


@feature_set(_ramachandran_columns, inputs=["backbone"], undefined=_NO_ANGLES, piece=_PIECE)
def ramachandran(batch: Batch, bins: int = 12) -> Values:
    """A histogram of the backbone angles phi and psi.

    Formula: each angle is cut into `bins` equal ranges, numbered from 1 at -180 degrees; a range
    holds its lower edge, and 180 is -180. Column phiI_psiJ is the share in that cell of the
    residues that have both angles.
    Source: Ramachandran, Ramakrishnan and Sasisekharan, J. Mol. Biol. 7:95 (1963).
    Unknown residues count like any other. NULL below 3 residues, and for CA atoms only.
    """
    angles = np.nan_to_num(np.array([batch.backbone.phi, batch.backbone.psi], np.float64))
    row, column = ((angles + 180) * bins // 360).astype(np.intp) % bins
    return _angle_shares(batch, row * bins + column, bins * bins)


@feature_set(["rg", "relative"], inputs=["backbone"], undefined="no residue has a CA", notes=_SEEN)
def radius_of_gyration(batch: Batch) -> Values:
    """The size of the protein in Å, and that size against a globule of as many residues.

    Formula: rg is the root mean square distance of the n CA atoms from their centre, and 0 for one
    residue. relative is rg / (2.2 n^0.38), which is near 1 for a compact domain.
    Source: the scaling is that of Skolnick, Kolinski and Ortiz, J. Mol. Biol. 265:217 (1997).
    Departure: only CA atoms count, each with the same mass.
    """
    seen = _seen(batch)
    owners = batch.owners[seen]
    axes = batch.backbone.atoms[seen, CA].T
    radius = np.sqrt(sum(_moments(batch, owners, axis)[1] for axis in axes))
    return np.column_stack([radius, radius / (2.2 * _total(batch, owners) ** 0.38)])


@feature_set(["plddt"], inputs=["backbone"], undefined="its structure has no pLDDT")
def plddt_mean(batch: Batch) -> Values:
    """The mean confidence of a predicted model, from 0 to 100.

    Formula: the mean pLDDT of the CA atoms. NULL for an experimental structure.
    Source: Jumper et al., Nature 596:583 (2021).
    Unknown residues count like any other. Any length is defined.
    """
    if batch.backbone.plddt is None:
        return np.full(len(batch), np.nan)
    known = np.isfinite(batch.backbone.plddt)
    return _moments(batch, batch.owners[known], batch.backbone.plddt[known])[0]


def _order_columns(cutoff: float) -> list[str]:
    check_range("cutoff", cutoff, 4, 20)
    return ["relative", "absolute"]


@feature_set(
    _order_columns,
    inputs=["backbone"],
    undefined=f"it has no contacts, or {_NO_SHAPE}",
    notes=_CONTACTS,
    piece=_PIECE,
)
def contact_order(batch: Batch, cutoff: float = 8.0) -> Values:
    """How far apart along the sequence the residues in contact are.

    Formula: absolute is the mean of j - i over all contacts (i, j), and relative is that over the
    number of residues. NULL if there is no contact.
    Source: Plaxco, Simons and Baker, J. Mol. Biol. 277:985 (1998).
    Departure: the paper counts all pairs of heavy atoms within 6 Å. Only the backbone is stored,
    so these values are not comparable with its tables.
    """
    first, second = _contacts(batch, cutoff)
    order = _moments(batch, batch.owners[first], second - first)[0]
    return np.column_stack([order / _total(batch, batch.owners[_seen(batch)]), order])


def _count_columns(kinds: list[str], cutoff: float) -> list[str]:
    check_range("cutoff", cutoff, 4, 20)
    return [*kinds, *(f"{kind}_per_residue" for kind in kinds)]


@feature_set(
    lambda cutoff: _count_columns(list(_SEPARATIONS), cutoff),
    inputs=["backbone"],
    undefined=_NO_SHAPE,
    notes=_CONTACTS,
    piece=_PIECE,
)
def contact_counts(batch: Batch, cutoff: float = 8.0) -> Values:
    """The number of contacts at each separation along the sequence, in all and per residue.

    Formula: j - i is 3 to 5 for a local contact, 6 to 11 for a short one, 12 to 23 for a medium
    one, and 24 or more for a long one.
    Source: the last three ranges are CASP's (Monastyrskyy et al., Proteins 82 S2:138, 2014).
    Departure: CASP measures between CB atoms.
    """
    first, second = _contacts(batch, cutoff)
    kinds = np.searchsorted(list(_SEPARATIONS.values()), second - first, side="right") - 1
    counts = _tally(batch, batch.owners[first], kinds, len(_SEPARATIONS))
    return _with_rates(batch, counts, _seen(batch))


@feature_set(
    lambda cutoff: _count_columns([STATES[i] + STATES[j] for i, j in _STATE_PAIRS], cutoff),
    inputs=["backbone"],
    undefined=_NO_BACKBONE,
    notes=f"{_CONTACTS} {_OWN_STATES}",
    piece=_PIECE,
)
def contact_ss(batch: Batch, cutoff: float = 8.0) -> Values:
    """The number of contacts between each two of helix, strand and coil, in all and per residue.

    Formula: column he counts the contacts of a helix residue with a strand residue, in either
    order, and so on. Only residues with all of N, CA, C and O count.
    Source: the states are those of Kabsch and Sander, Biopolymers 22:2577 (1983), with H, G and I
    as helix, and E and B as strand.
    """
    network = _network(batch)
    assigned = Batch(batch.sequences, {"ss": SecondaryStructure.of_dssp(network.states())})
    states = residue_states(assigned)
    pairs = np.array(_contacts(batch, cutoff))
    first, second = pairs[:, network.complete[pairs].all(axis=0)]
    low, high = np.sort([states[first], states[second]], axis=0)
    counts = _tally(batch, batch.owners[first], 3 * low + high, 9)
    return _with_rates(batch, counts[:, [3 * i + j for i, j in _STATE_PAIRS]], network.complete)


@feature_set(
    [
        *("parallel", "antiparallel", "parallel_ladders", "antiparallel_ladders"),
        "parallel_share",
    ],
    inputs=["backbone"],
    undefined=_NO_BACKBONE,
    notes=f"{_SEEN} Any length is defined. {_OWN_STATES}",
    piece=_PIECE,
)
def strand_pairing(batch: Batch) -> Values:
    """How much of the protein is paired in parallel and in antiparallel strands.

    Formula: parallel and antiparallel are the shares of residues in a bridge of that sense; a
    residue may be in both. A ladder is a run of two or more bridges, which a bulge ends.
    parallel_share is the share of bridges that are parallel, or 0 if there is none.
    Source: Kabsch and Sander, Biopolymers 22:2577 (1983).
    """
    network = _network(batch)
    residues = _residue_counts(batch, network.complete)
    shares, ladders, bridges = [], [], []
    for each in network.ladders:
        paired = cover(*each.strands(), len(batch.owners))
        shares.append(_total(batch, batch.owners[paired]) / residues)
        ladders.append(_total(batch, batch.owners[each.left], each.lengths > 1))
        bridges.append(_total(batch, batch.owners[each.left], each.lengths))
    values = np.column_stack([*shares, *ladders, ratio(bridges[0], bridges[0] + bridges[1])])
    return np.where(np.isnan(residues)[:, None], np.nan, values)


def _exposure_columns(radius: float) -> list[str]:
    check_range("radius", radius, 5, 20)
    return ["up_mean", "up_sd", "down_mean", "down_sd"]


@feature_set(
    _exposure_columns,
    inputs=["backbone"],
    undefined=f"no residue has both of its neighbours, or {_NO_SHAPE}",
    notes=f"{_SEEN} NULL below 3 residues.",
    piece=_PIECE,
)
def hse(batch: Batch, radius: float = 13.0) -> Values:
    """Half-sphere exposure: how many residues lie on the side chain's side, and on the other.

    Formula: the side chain points along the sum of the unit vectors from the two neighbouring CA
    atoms to the residue's own. up counts the other CA atoms within `radius` Å on that side, and
    down the rest. The columns are their means and standard deviations over the residues that have
    both neighbours.
    Source: HSE-alpha of Hamelryck, Proteins 59:38 (2005).
    """
    points = batch.backbone.atoms[:, CA].astype(np.float64)
    steps = np.diff(points, axis=0)
    steps /= np.linalg.norm(steps, axis=1, keepdims=True)
    steps[~ca_steps(batch.backbone.atoms) | (batch.positions[1:] == 0)] = np.nan
    sides = np.full_like(points, np.nan)
    sides[1:-1] = steps[:-1] - steps[1:]
    first, second = close_pairs(points, radius, batch.offsets)
    between = points.take(second, axis=0) - points.take(first, axis=0)
    up, around = np.zeros((2, len(points)))
    for centres, sign in ((first, 1), (second, -1)):
        facing = sign * np.einsum("ij,ij->i", between, sides.take(centres, axis=0)) > 0
        up += np.bincount(centres, facing, len(points))
        around += np.bincount(centres, None, len(points))
    inner = np.isfinite(sides[:, 0]) & (around > 0)
    halves = [_moments(batch, batch.owners[inner], half[inner]) for half in (up, around - up)]
    return np.column_stack([each for mean, spread in halves for each in (mean, np.sqrt(spread))])


def _seen(batch: Batch) -> Mask:
    return np.isfinite(batch.backbone.atoms[:, CA, 0])


def _total(batch: Batch, owners: Indices, values: ArrayLike | None = None) -> Values:
    return np.bincount(owners, values, len(batch)).astype(np.float64)


def _moments(batch: Batch, owners: Indices, values: NDArray[np.number]) -> tuple[Values, Values]:
    """Each protein's mean and variance."""
    counts = _total(batch, owners)
    means = _total(batch, owners, values) / counts
    return means, _total(batch, owners, (values - means[owners]) ** 2) / counts


def _tally(batch: Batch, owners: Indices, kinds: NDArray[np.integer], width: int) -> Values:
    counts = np.bincount(owners * width + kinds, None, len(batch) * width)
    return counts.reshape(-1, width).astype(np.float64)


def _angle_shares(batch: Batch, cells: NDArray[np.integer], width: int) -> Values:
    known = np.isfinite(batch.backbone.phi + batch.backbone.psi)
    counts = _tally(batch, batch.owners[known], cells[known], width)
    return counts / counts.sum(axis=1, keepdims=True)


def _contacts(batch: Batch, cutoff: float) -> tuple[Indices, Indices]:
    first, second = close_pairs(batch.backbone.atoms[:, CA], cutoff, batch.offsets)
    apart = second - first >= _SEPARATIONS["local"]
    return first[apart], second[apart]


def _network(batch: Batch) -> BondNetwork:
    prolines = batch.codes == AMINO_ACIDS.index("P")
    return BondNetwork.of(batch.backbone.atoms, prolines, batch.offsets)


def _residue_counts(batch: Batch, counted: Mask) -> Values:
    """NaN for a protein with no such residue, or one whose pairs were not searched."""
    counts = _total(batch, batch.owners[counted])
    parts = np.split(batch.backbone.atoms[:, CA], batch.offsets[1:-1])
    return np.where((counts == 0) | [is_crowded(part) for part in parts], np.nan, counts)


def _with_rates(batch: Batch, counts: Values, counted: Mask) -> Values:
    residues = _residue_counts(batch, counted)[:, None]
    return np.where(np.isnan(residues), np.nan, np.hstack([counts, counts / residues]))
