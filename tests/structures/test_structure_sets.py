from dataclasses import replace

import numpy as np
import pytest
from structure_files import ALPHA, BETA, HAIRPIN, backbone, helix

from foldstore.batch import Batch
from foldstore.demo.proteins import simulate_proteins
from foldstore.errors import UsageError
from foldstore.features import structure
from foldstore.features.contract import FeatureSet
from foldstore.geometry import CA, compute_torsions
from foldstore.tracks import Backbone

SETS = [each for each in vars(structure).values() if isinstance(each, FeatureSet)]


def track(atoms, plddt=None):
    size = len(atoms)
    ids = np.full(size, "A"), np.arange(size, dtype=np.int32), " " * size
    return Backbone(atoms.astype(np.float32), *ids, *compute_torsions(atoms), plddt)


def ca_only(points):
    atoms = np.full((len(points), 4, 3), np.nan)
    atoms[:, CA] = points
    return track(atoms)


def batch_of(*backbones):
    return Batch.of(["A" * len(each.atoms) for each in backbones], backbones)


def values(feature_set, one):
    row = feature_set.compute(batch_of(one)).values[0]
    return dict(zip(feature_set.columns, row, strict=True))


def with_angles(*angles):
    phi, psi = np.array(angles, np.float32).T
    return replace(track(helix(len(angles))), phi=phi, psi=psi)


def test_torsion_content_counts_residues_with_both_angles():
    angles = [(np.nan, -43), ALPHA, (-150, -55), (-150, -45), BETA, (-60, 105), (-60, np.nan)]
    found = values(structure.torsion_content, with_angles(*angles))
    assert found == {"helix": 0.4, "strand": 0.2, "other": 0.4}


def test_ramachandran_cells_hold_their_lower_edges_and_wrap():
    angles = with_angles((-180, 0), (180, 10), (-1, -90), (0, 179), (np.nan, 0))
    found = values(structure.ramachandran.configure(bins=4), angles)
    filled = {cell: share for cell, share in found.items() if share}
    assert filled == {"phi1_psi3": 0.5, "phi2_psi2": 0.25, "phi3_psi4": 0.25}


def test_radius_of_gyration_of_a_square():
    square = ca_only([(3, 0, 0), (0, 3, 0), (np.nan,) * 3, (-3, 0, 0), (0, -3, 0)])
    expected = {"rg": 3, "relative": 3 / (2.2 * 4**0.38)}
    assert values(structure.radius_of_gyration, square) == pytest.approx(expected)


def test_contacts_of_a_helix_are_three_and_four_apart():
    one = track(helix(10))
    order = (7 * 3 + 6 * 4) / 13
    expected = {"relative": order / 10, "absolute": order}
    assert values(structure.contact_order, one) == pytest.approx(expected)
    assert list(values(structure.contact_counts, one).values()) == [13, 0, 0, 0, 1.3, 0, 0, 0]
    by_states = values(structure.contact_ss, one)
    assert (by_states["hh"], by_states["hc"], by_states["ee"]) == (9, 4, 0)


def test_contacts_and_exposure_match_a_search_of_all_pairs():
    atoms = list(simulate_proteins())[70].atoms
    points = atoms[:, CA]
    between = points[None] - points[:, None]
    apart = np.linalg.norm(between, axis=2)
    first, second = np.nonzero(np.triu(apart <= 8, 3))
    counts = np.histogram(second - first, [3, 6, 12, 24, 999])[0].tolist()
    assert list(values(structure.contact_counts, track(atoms)).values())[:4] == counts

    up, down = [], []
    for i in range(1, len(points) - 1):
        side = sum(between[j, i] / apart[j, i] for j in (i - 1, i + 1))
        near = between[i, (apart[i] > 0) & (apart[i] <= 13)] @ side
        up.append((near > 0).sum())
        down.append((near <= 0).sum())
    expected = [np.mean(up), np.std(up), np.mean(down), np.std(down)]
    assert list(values(structure.hse, track(atoms)).values()) == pytest.approx(expected)


def test_a_hairpin_is_one_antiparallel_ladder():
    found = values(structure.strand_pairing, track(backbone(HAIRPIN)))
    assert list(found.values()) == pytest.approx([0, 10 / 14, 0, 1, 0])


def test_a_strand_beside_its_copy_is_one_parallel_ladder():
    strand = backbone([(-119, 113)] * 8)
    across = strand[2, 3] - strand[2, 2]
    both = np.concatenate([strand, strand + 4.85 * across / np.linalg.norm(across)])
    found = values(structure.strand_pairing, track(both))
    assert found["parallel"] >= 0.5
    assert (found["antiparallel"], found["parallel_ladders"], found["parallel_share"]) == (0, 1, 1)


def test_plddt_is_null_for_an_experimental_structure():
    model = track(helix(3), np.array([50, np.nan, 90], np.float32))
    matrix = structure.plddt_mean.compute(batch_of(model, track(helix(3))))
    assert matrix.values[0] == 70
    assert matrix.reasons == {1: "its structure has no pLDDT"}


def test_ca_atoms_give_shape_but_no_angles_or_bonds():
    batch = batch_of(ca_only(helix(20)[:, CA]))
    defined = {each.name for each in SETS if not each.compute(batch).reasons}
    assert defined == {"radius_of_gyration", "contact_order", "contact_counts", "hse"}


def test_a_heap_of_atoms_has_no_contacts_to_count():
    batch = batch_of(track(np.random.default_rng(0).uniform(0, 2, (3000, 4, 3))))
    for each in (structure.contact_order, structure.contact_counts, structure.contact_ss):
        assert "one place" in each.compute(batch).reasons[0]
    for each in (structure.strand_pairing, structure.hse):
        assert "one place" in each.compute(batch).reasons[0]


@pytest.mark.parametrize("feature_set", SETS, ids=lambda each: each.name)
def test_a_protein_has_the_same_values_alone_and_among_others(feature_set):
    whole = backbone([ALPHA] * 12 + HAIRPIN)
    # Successive pieces of one chain would be bonded, were they one protein.
    pieces = [track(each) for each in np.split(whole, [1, 3, 9, 19])] + [track(whole)]
    together = feature_set.compute(batch_of(*pieces)).values
    alone = [feature_set.compute(batch_of(each)).values[0] for each in pieces]
    np.testing.assert_array_equal(together, alone)


@pytest.mark.parametrize(
    ("feature_set", "parameters"),
    [(structure.hse, {"radius": 500}), (structure.contact_ss, {"cutoff": 0})],
)
def test_parameters_out_of_range_are_refused(feature_set, parameters):
    with pytest.raises(UsageError, match="must be from"):
        feature_set.configure(**parameters)
