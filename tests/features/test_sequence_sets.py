"""Values worked by hand, or by the plain formula, for each family of sequence descriptors."""

from itertools import combinations
from statistics import fmean, pstdev

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldstore.batch import Batch
from foldstore.errors import UsageError
from foldstore.features.catalogue import builtin_sets
from foldstore.features.sequence.scales import read_rows
from foldstore.tracks import AMINO_ACIDS

HYDROPATHY = dict(
    zip(
        "ARNDCQEGHILKMFPSTWYV",
        [
            *(1.8, -4.5, -3.5, -3.5, 2.5, -3.5, -3.5, -0.4, -3.2, 4.5),
            *(3.8, -3.9, 1.9, 2.8, -1.6, -0.8, -0.7, -0.9, -1.3, 4.2),
        ],
        strict=True,
    )
)
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
sequences = st.text(AMINO_ACIDS, min_size=5, max_size=60).filter(lambda s: len(set(s)) > 4)


def compute(name, sequence, **parameters):
    features = builtin_sets()[name].configure(**parameters)
    return dict(zip(features.columns, features.compute(Batch([sequence])).values[0], strict=True))


def nonzero(name, sequence, **parameters):
    return {key: value for key, value in compute(name, sequence, **parameters).items() if value}


def test_widths_are_the_published_ones():
    widths = {
        **{"aac": 20, "dpc": 400, "tpc": 8000, "dde": 400, "cksaap": 1600, "asdc": 400},
        **{"gaac": 5, "gdpc": 25, "gtpc": 125, "cksaagp": 100, "ctriad": 343, "ksctriad": 1372},
        **{"ctdc": 39, "ctdt": 39, "ctdd": 195, "moran": 24, "geary": 24, "nmbroto": 24},
        **{"ac": 24, "cc": 168, "acc": 192, "socnumber": 6, "qsorder": 46, "paac": 23},
        **{"apaac": 26, "distancepair": 20, "aaindex1": 553, "psekraac_type_4": 25},
    }
    assert {name: len(builtin_sets()[name].columns) for name in widths} == widths


@pytest.mark.parametrize(
    ("name", "sequence", "parameters", "expected"),
    [
        ("aac", "AACD", {}, {"a": 1 / 2, "c": 1 / 4, "d": 1 / 4}),
        ("dpc", "AAAC", {}, {"aa": 2 / 3, "ac": 1 / 3}),
        ("tpc", "ACACA", {}, {"aca": 2 / 3, "cac": 1 / 3}),
        ("cksaap", "ACA", {"gap": 1}, {"ac_gap0": 1 / 2, "ca_gap0": 1 / 2, "aa_gap1": 1}),
        ("asdc", "ACAC", {}, {"aa": 1 / 6, "ac": 3 / 6, "ca": 1 / 6, "cc": 1 / 6}),
        ("gaac", "AVFK", {}, {"aliphatic": 1 / 2, "aromatic": 1 / 4, "positive": 1 / 4}),
        ("gdpc", "DEK", {}, {"negative_negative": 1 / 2, "negative_positive": 1 / 2}),
        ("gtpc", "DSK", {}, {"negative_uncharged_positive": 1}),
        ("cksaagp", "DK", {"gap": 0}, {"negative_positive_gap0": 1}),
        ("ctriad", "AGVAC", {}, {"g1_g1_g1": 1, "g1_g1_g7": 1 / 2}),
        (
            "ksctriad",
            "ACACA",
            {"gap": 1},
            {"g1_g7_g1_gap0": 1, "g7_g1_g7_gap0": 1 / 2, "g1_g1_g1_gap1": 1},
        ),
        (
            "distancepair",
            "FYA",
            {"distance": 1, "groups": 19},
            {"a": 1 / 3, "f": 2 / 3, "ff_distance1": 1 / 2, "fa_distance1": 1 / 2},
        ),
        # The words start at residues 1 and 4.
        ("psekraac_type_1", "CCACCA", {}, {"cfilmvwy_cfilmvwy": 2}),
        ("psekraac_type_1", "CACA", {"k": 1, "gap": 0}, {"cfilmvwy": 2, "adeghknpqrst": 2}),
        ("psekraac_type_1", "CAA", {"gap": 0, "lag": 2}, {"cfilmvwy_adeghknpqrst": 1}),
        ("entropy", "AACD", {}, {"bits": 1.5}),
    ],
)
def test_counts(name, sequence, parameters, expected):
    assert nonzero(name, sequence, **parameters) == pytest.approx(expected)


def test_dde():
    expected = 4 / 61 * 2 / 61
    deviation = (1 / 2 - expected) / (expected * (1 - expected) / 2) ** 0.5
    assert compute("dde", "ACA")["ac"] == pytest.approx(deviation)


def test_ctd_of_charge():
    sequence = "KAKDAKAK"
    composition, transition = compute("ctdc", sequence), compute("ctdt", sequence)
    assert [composition[f"charge_g{each}"] for each in (1, 2, 3)] == [4 / 8, 3 / 8, 1 / 8]
    assert [transition[f"charge_tr{each}"] for each in (1221, 1331, 2332)] == [5 / 7, 1 / 7, 1 / 7]
    places = [value for key, value in compute("ctdd", sequence).items() if "charge_g1" in key]
    assert places == [12.5, 12.5, 37.5, 75, 100]
    assert compute("ctdd", "AAA")["charge_g1_residue50"] == 0


@given(sequences, st.integers(1, 4))
def test_correlations_follow_their_formulas(sequence, lag):
    centre, spread = fmean(HYDROPATHY.values()), pstdev(HYDROPATHY.values())
    x = np.array([(HYDROPATHY[residue] - centre) / spread for residue in sequence])
    covariance = np.mean((x[:-lag] - x.mean()) * (x[lag:] - x.mean()))
    expected = {
        "nmbroto": np.mean(x[:-lag] * x[lag:]),
        "ac": covariance,
        "moran": covariance / x.var(),
        "geary": np.mean((x[:-lag] - x[lag:]) ** 2) / 2 / x.var(ddof=1),
    }
    for name, value in expected.items():
        found = compute(name, sequence, lag=lag, aaindex="KYTJ820101")[f"kytj820101_lag{lag}"]
        assert found == pytest.approx(value, abs=1e-9)


@given(sequences)
def test_cross_covariance_follows_its_formula(sequence):
    tables = dict(read_rows("aaindex"))
    scales = np.array([tables["KYTJ820101"], tables["HOPT810101"]], float)
    scales = (scales - scales.mean(1, keepdims=True)) / scales.std(1, keepdims=True)
    x, y = (row - row.mean() for row in scales[:, list(map(AMINO_ACIDS.index, sequence))])
    found = compute("acc", sequence, lag=2, aaindex="kytj820101;HOPT810101")
    assert found["kytj820101_hopt810101_lag2"] == pytest.approx(np.mean(x[:-2] * y[2:]), abs=1e-9)
    assert found["hopt810101_kytj820101_lag2"] == pytest.approx(np.mean(y[:-2] * x[2:]), abs=1e-9)


def test_a_constant_scale_has_no_moran_value():
    matrix = builtin_sets()["moran"].compute(Batch(["AAAAAAA"]))
    assert np.isnan(matrix.values).all()
    assert "same value" in matrix.reasons[0]


def test_sequence_order():
    # Grantham's distances are 195 from A to C, and 154 from C to D.
    total = 195**2 + 154**2
    assert compute("socnumber", "ACD", lag=1)["grantham_lag1"] == total / 2
    order = compute("qsorder", "ACD", lag=1, weight=0.1)
    assert order["grantham_a"] == pytest.approx(1 / (1 + 0.1 * total))
    assert order["grantham_lag1"] == pytest.approx(0.1 * total / (1 + 0.1 * total))


def test_pseudo_compositions():
    rows = dict(read_rows("residues"))
    scales = np.array(
        [rows[name] for name in ("hydrophobicity", "hydrophilicity", "side_chain_mass")], float
    )
    a, c = ((scales - scales.mean(1, keepdims=True)) / scales.std(1, keepdims=True)).T[:2]
    term = 0.05 * np.mean((a - c) ** 2)
    expected = {"a": 2 / (1 + term), "c": 1 / (1 + term), "lag1": term / (1 + term)}
    assert nonzero("paac", "ACA", lag=1) == pytest.approx(expected)
    terms = 0.05 * (a * c)[:2]
    found = compute("apaac", "ACA", lag=1)["hydrophilicity_lag1"]
    assert found == pytest.approx(terms[1] / (1 + terms.sum()))


@pytest.mark.parametrize("name", ["paac", "apaac"])
def test_chous_own_form_sums_to_one(name):
    assert sum(compute(name, UBIQUITIN, composition="fractions").values()) == pytest.approx(1)


def test_protparam_of_ubiquitin():
    found = compute("protparam", UBIQUITIN)
    expected = {
        **{"length": 76, "molecular_weight": 8564.8, "isoelectric_point": 6.56, "gravy": -0.489},
        **{"instability_index": 36.06, "aliphatic_index": 100, "extinction_cystines": 1490},
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-3)


@given(sequences)
def test_the_charge_is_zero_at_the_isoelectric_point(sequence):
    point = compute("protparam", sequence)["isoelectric_point"]
    assert compute("protparam", sequence, ph=point)["charge"] == pytest.approx(0, abs=1e-4)


def test_aaindex_means_and_atoms():
    mean = fmean(HYDROPATHY[residue] for residue in UBIQUITIN)
    assert compute("aaindex1", UBIQUITIN)["kytj820101"] == pytest.approx(mean)
    # Glycine is C2H5NO2.
    assert list(compute("atc", "G").values()) == pytest.approx([0.2, 0.5, 0.1, 0.2, 0, 9, 8, 1])


def test_every_alphabet_shares_out_the_twenty_residues():
    for _, groups in read_rows("reduced_alphabets") + read_rows("ctd"):
        assert sorted("".join(groups)) == list(AMINO_ACIDS)


def test_granthams_distances_are_symmetric():
    rows = [values for _, values in read_rows("grantham")]
    assert all(rows[a][b] == rows[b][a] for a, b in combinations(range(20), 2))


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("moran", {"aaindex": "KYTJ82010"}, "did you mean: kytj820101"),
        ("moran", {"aaindex": "KYTJ820101+KYTJ820101"}, "each once"),
        ("cc", {"aaindex": "KYTJ820101"}, "at least two"),
        ("paac", {"lambda": 3}, "choose from: composition, lag, weight"),
        ("paac", {"weight": "nan"}, "finite"),
        ("cksaap", {"gap": 900}, "number of columns"),
        ("psekraac_type_6b", {"groups": 2}, "must be one of 5"),
    ],
)
def test_wrong_parameters_are_explained(name, parameters, message):
    with pytest.raises(UsageError, match=message):
        builtin_sets()[name].configure(**parameters)
