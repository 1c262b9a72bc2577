"""The shipped weights on the real ESM-2 150M, which is downloaded if it is not in the cache."""

import json

import numpy as np
import pytest

from foldstore.predictors.esm import WEIGHTS
from foldstore.predictors.esm.classifier import classify
from foldstore.predictors.esm.encoder import Encoder
from foldstore.predictors.esm.overlap import overlaps, overlaps_head_training, sketch_gaps

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
MYOGLOBIN = (
    "MVLSEGEWQLVLHVWAKVEADVAGHGQDILIRLFKSHPETLEKFDRFKHLKTEAEMKASEDLKKHGVTVLTALGAILKKKGHHEAELKPL"
    "AQSHATKHKIPIKYLEFISEAIIHVLHSRHPGDFGADAQGAMNKALELFRKDIAAKYKELGYQG"
)
SEQUENCES = {
    "ubiquitin": UBIQUITIN,
    "myoglobin": MYOGLOBIN,
    "shuffled": "".join(np.random.default_rng(0).permutation(list(MYOGLOBIN))),
    "repeat": "GS" * 30,
    "several": UBIQUITIN + MYOGLOBIN + UBIQUITIN,
    "peptide": "MKVLAAGIVG",
    "residue": "A",
}


@pytest.fixture(scope="module")
def encodings():
    return dict(zip(SEQUENCES, Encoder().encode(SEQUENCES.values()), strict=True))


@pytest.fixture(scope="module")
def predictions(encodings):
    found = classify(list(SEQUENCES.values()), list(encodings.values()))
    return dict(zip(SEQUENCES, found, strict=True))


def test_the_head_finds_the_helix_and_first_strand_of_ubiquitin(encodings):
    ss, rsa, torsions = encodings["ubiquitin"].structure.tracks
    helix, strand = slice(23, 32), slice(2, 6)
    assert (ss.ss3[helix], ss.ss3[strand]) == ("H" * 9, "E" * 4)
    assert np.allclose(ss.p_h + ss.p_e + ss.p_c, 1, atol=1e-5)
    assert np.allclose(torsions.phi[helix], -63, atol=15)
    assert np.allclose(torsions.psi[helix], -41, atol=15)
    assert (torsions.psi[strand] > 100).all()
    assert np.isnan([torsions.phi[0], torsions.psi[-1]]).all()
    buried_valine, exposed_lysine = rsa.rsa[[25, 62]]
    assert buried_valine < 0.1 < 0.3 < exposed_lysine


def test_well_known_domains_get_their_folds(predictions):
    globin, ubiquitin = predictions["myoglobin"], predictions["ubiquitin"]
    assert (globin.fold, globin.fold_name, globin.nearest_sccs) == ("a.1", "Globin-like", "a.1.1.2")
    assert (ubiquitin.fold, ubiquitin.nearest_sccs) == ("d.15", "d.15.1.1")
    assert min(globin.fold_probability, ubiquitin.fold_probability) > 0.9
    assert globin.note is ubiquitin.note is None


@pytest.mark.parametrize("name", ["shuffled", "repeat", "peptide", "residue"])
def test_what_is_no_domain_gets_a_low_probability(predictions, name):
    assert predictions[name].fold_probability < 0.25


def test_notes_warn_of_inputs_that_are_not_one_domain(predictions):
    assert "several domains" in predictions["several"].note
    assert "too short" in predictions["peptide"].note


def test_class_fold_and_probabilities_agree(predictions):
    for prediction in predictions.values():
        others = dict(prediction.runners_up)
        assert prediction.fold.startswith(f"{prediction.class_}.")
        assert prediction.fold not in others
        assert 0 <= prediction.fold_probability <= prediction.class_probability <= 1
        assert prediction.fold_probability + sum(others.values()) <= 1 + 1e-6


def test_a_protein_alone_gets_the_values_that_it_gets_among_others(encodings, predictions):
    [alone] = Encoder().encode([UBIQUITIN], threads=2)
    assert np.array_equal(alone.pooled, encodings["ubiquitin"].pooled)
    assert classify([UBIQUITIN], [alone]) == [predictions["ubiquitin"]]


def test_predict_answers_from_a_file_and_creates_no_store(cli, tmp_path):
    (tmp_path / "one.fasta").write_text(f">ubiquitin\n{UBIQUITIN}\n")
    [row] = json.loads(cli("predict", "one.fasta", "--format", "json").stdout)
    assert (row["name"], row["class"], row["fold"]) == ("ubiquitin", "d", "d.15")
    assert not list(tmp_path.glob("*.duckdb"))


def test_the_weights_are_small_plain_arrays():
    files = list(WEIGHTS.iterdir())
    assert sum(file.stat().st_size for file in files) < 21e6
    for file in files:
        with np.load(file, allow_pickle=False) as arrays:
            assert all(array.dtype.kind in "fiuU" for array in arrays.values())


def test_a_sketch_finds_near_copies_and_parts_only(tmp_path):
    np.savez(tmp_path / "sketch.npz", gaps=sketch_gaps([MYOGLOBIN]))
    mutant = MYOGLOBIN[:50] + "W" + MYOGLOBIN[51:100] + "W" + MYOGLOBIN[101:]
    asked = [mutant.lower(), MYOGLOBIN[40:120], SEQUENCES["shuffled"], UBIQUITIN, "MK"]
    assert overlaps(asked, tmp_path / "sketch.npz").tolist() == [True, True, False, False, False]


def test_the_head_was_not_trained_on_relatives_of_the_benchmarks():
    assert not overlaps_head_training([MYOGLOBIN, UBIQUITIN]).any()
