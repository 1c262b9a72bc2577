"""Each profile descriptor against its formula, written out for one protein."""

import numpy as np
import pytest

from foldstore.batch import Batch
from foldstore.features.catalogue import builtin_sets
from foldstore.tracks import AMINO_ACIDS, Hmm, Pssm

ORDER = "ARNDCQEGHILKMFPSTWYV"
L = 67
random = np.random.default_rng(1)
SEQUENCE = "".join(random.choice(list(ORDER), L - 1)) + "X"
S = random.integers(-9, 12, (L, 20))
P = random.integers(0, 101, (L, 20))
E = random.dirichlet(np.ones(20), L).astype(np.float32)

TYPES = np.array([[residue == each for residue in SEQUENCE] for each in ORDER])
T = (S - S.mean(1, keepdims=True)) / S.std(1, keepdims=True)
BIGRAMS = S[:-1].T @ S[1:]
EEDP = np.mean(((S[:-2, :, None] - S[2:, None]) / 2) ** 2, axis=0)
POSITIVE = S.clip(0).sum(0)
GROUPS = ["FWY", "LM", "IV", "AST", "HN", "DEQ", "KR", "C", "G", "P"]
R = np.column_stack([S[:, list(map(ORDER.index, group))].mean(1) for group in GROUPS])


def covariances(profile):
    centred = profile - profile.mean(0, dtype=float)
    return [centred[:-lag].T @ centred[lag:] / (L - lag) for lag in range(1, 11)]


def by_sign(values, power):
    return [np.mean(values[values >= 0] ** power), np.mean(values[values < 0] ** power)]


FORMULAS = {
    "aac_pssm": [S.mean(0)],
    "d_fpssm": [(POSITIVE - POSITIVE.min()) / (POSITIVE.max() * L)],
    "s_fpssm": [TYPES @ np.where((S > 0) & (S < 8), S, 0)],
    "pssm_composition": [TYPES @ S / L],
    "rpm_pssm": [TYPES @ S.clip(0) / L],
    "ab_pssm": [block.mean(0) for block in np.split(S, range(3, 60, 3))],
    "smoothed_pssm": [S[max(row - 3, 0) : row + 4].sum(0) for row in range(50)],
    "dpc_pssm": [BIGRAMS / (L - 1)],
    "tpc_pssm": [BIGRAMS / BIGRAMS.sum(0)],
    "k_separated_bigrams_pssm": [P[:-1].T @ P[1:] / 1e4],
    "tri_gram_pssm": [np.einsum("ia,ib,ic->abc", P[:-2], P[1:-1], P[2:]) / 1e6],
    "eedp": [EEDP],
    "edp": [EEDP.mean(0)],
    "pssm_ac": [each.diagonal() for each in covariances(S)],
    "pssm_cc": [each[~np.eye(20, dtype=bool)] for each in covariances(S)],
    "pse_pssm": [T.mean(0), np.mean(np.diff(T, axis=0) ** 2, axis=0)],
    "dp_pssm": [by_sign(column, 1) for column in T.T]
    + [by_sign(column[:-lag] - column[lag:], 2) for column in T.T for lag in range(1, 6)],
    "rpssm": [np.mean((R[:-1, :, None] - R[1:, None]) ** 2 / 2, axis=0), R.var(0)],
    "aadp_pssm": [S.mean(0), BIGRAMS / (L - 1)],
    "aatp": [S.mean(0), BIGRAMS / BIGRAMS.sum(0)],
    "medp": [EEDP.mean(0), EEDP],
    "hmm_bigram": [E[:-1].T.astype(float) @ E[1:]],
    "hmm_ac": [each.diagonal() for each in covariances(E)],
}


def batch_of(scores, percents=P):
    stored = [ORDER.index(residue) for residue in AMINO_ACIDS]
    pssm = Pssm(scores[:, stored].astype(np.int8), percents[:, stored].astype(np.int8))
    return Batch.of([SEQUENCE], [pssm], [Hmm(E)])


@pytest.mark.parametrize("name", FORMULAS)
def test_formula(name):
    expected = np.concatenate([np.ravel(part) for part in FORMULAS[name]])
    found = builtin_sets()[name].compute(batch_of(S)).values[0]
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-12)


def test_columns_are_named_after_their_residues():
    scores = np.zeros((L, 20), int)
    scores[0, ORDER.index("W")], scores[1, ORDER.index("C")] = 11, 6
    features = builtin_sets()["dpc_pssm"]
    values = features.compute(batch_of(scores)).values[0]
    assert {features.columns[each]: values[each] for each in np.flatnonzero(values)} == {"wc": 1}


@pytest.mark.parametrize("name", ["d_fpssm", "tpc_pssm", "aatp", "dp_pssm"])
def test_a_division_by_zero_gives_a_reason(name):
    matrix = builtin_sets()[name].compute(batch_of(np.zeros((L, 20), int)))
    assert np.isnan(matrix.values).any()
    assert matrix.reasons == {0: builtin_sets()[name].undefined}
