import numpy as np
import pytest

from foldstore.batch import Batch
from foldstore.features.summaries import pssm_summary, rsa_mean, torsion_mean
from foldstore.tracks import Accessibility, Pssm, Torsions


def floats(*values):
    return np.array(values, np.float32)


def test_mean_accessibility_skips_residues_without_a_value():
    tracks = [Accessibility(floats(0.25, np.nan, 0.75)), Accessibility(floats(np.nan))]
    matrix = rsa_mean.compute(Batch.of(["AXA", "X"], tracks))
    np.testing.assert_array_equal(matrix.values, [[0.5], [np.nan]])
    assert matrix.reasons == {1: "no residue has an accessibility"}


def test_mean_angles_are_circular():
    track = Torsions(floats(np.nan, -50, -70), floats(170, -160, np.nan))
    assert torsion_mean.compute(Batch.of(["AAA"], [track])).values[0] == pytest.approx([-60, -175])


def test_profile_means_by_column_and_by_own_type():
    random = np.random.default_rng(0)
    sequences = ["ACXAC" * 60, "W"]
    profiles = [
        Pssm(
            random.integers(-9, 12, (len(sequence), 20), np.int8),
            random.integers(0, 101, (len(sequence), 20), np.int8),
        )
        for sequence in sequences
    ]
    values = pssm_summary.compute(Batch.of(sequences, profiles)).values
    first, second = (dict(zip(pssm_summary.columns, row, strict=True)) for row in values)
    cysteines = np.array(list(sequences[0])) == "C"
    assert first["score_d"] == pytest.approx(profiles[0].scores[:, 2].mean())
    assert first["percent_a"] == pytest.approx(profiles[0].percents[:, 0].mean())
    assert first["own_percent_c"] == pytest.approx(profiles[0].percents[cysteines, 1].mean())
    assert first["own_score_w"] == 0
    assert second["own_score_w"] == profiles[1].scores[0, 18]
