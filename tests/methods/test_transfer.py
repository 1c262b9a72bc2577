from dataclasses import replace

import numpy as np
import pytest

from foldstore.analysis import transfer
from foldstore.analysis.fitting import fit
from foldstore.analysis.learning import Queries, find_learned
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Study
from foldstore.analysis.validation import validate
from foldstore.batch import Batch
from foldstore.errors import UsageError
from foldstore.predictors.aligner import align_all
from foldstore.tracks import AMINO_ACIDS

JACKKNIFE = Settings("transfer:gamma=0.5,sharpness=5", "jackknife")


def study_of(labels, signal=0.0, twins=False, seed=0):
    """Random sequences and embeddings. With `twins`, rows 2i and 2i + 1 are homologs."""
    random, centre = np.random.default_rng(seed), transfer.shipped_projection().centre
    codes = np.unique(labels, return_inverse=True)[1]
    shifts = signal * random.normal(size=(codes.max() + 1, len(centre)))[codes]
    embeddings = centre + 0.1 * (random.normal(size=shifts.shape) + shifts)
    letters = random.choice(list(AMINO_ACIDS), (len(labels), 80))
    if twins:
        letters[1::2, :60] = letters[::2, :60]
    sequences = ["".join(row) for row in letters]
    groups = np.arange(len(labels)) // 2
    study = Study.of(labels, {"esm2": embeddings}, groups, sequences)
    return replace(study, learned=(find_learned(transfer.VOTER),), hits=align_all(sequences))


def test_it_learns_from_the_embedding_and_says_what_it_was_taught():
    run = validate(study_of(list("abc") * 14, signal=0.6), Settings("transfer"))
    assert run.accuracy > 0.9
    assert sum("SCOPe 2.08" in note for note in run.notes) == 1


def test_a_joined_set_counts_whatever_its_units():
    labels = list("ab") * 20
    embeddings = study_of(labels).blocks[0].values
    tiny = 1e-6 * np.tile([[0.0], [1.0]], (20, 1))
    assert validate(Study.of(labels, {"mine": tiny, "esm2@1": embeddings}), JACKKNIFE).accuracy == 1


def test_a_homolog_votes_but_not_across_groups():
    labels = np.repeat(np.random.default_rng(1).permutation(list("abcd") * 10), 2)
    study = study_of(labels, twins=True)
    assert validate(study, JACKKNIFE).accuracy > 0.9
    assert validate(study, Settings("transfer")).accuracy < 0.45


def test_the_jackknife_is_that_of_fitting_again():
    study = study_of(list("aabbcc") * 4 + list("ab"), signal=0.1, twins=True)
    run = validate(study, JACKKNIFE)
    for row in (0, 7, 25):
        others = np.delete(np.arange(len(study)), row)
        queries = Queries(Batch(["A"]), study.hits.between(np.array([row]), others))
        fitted = fit(study.take(others), JACKKNIFE)
        answers = fitted.predict([study.blocks[0].values[[row]]], queries)
        assert answers.predicted[0] == run.answers["predicted"][row]
        assert answers.probability[0] == pytest.approx(run.answers["probability"][row], abs=1e-5)


def test_it_needs_the_embedding():
    with pytest.raises(UsageError, match="esm2"):
        validate(Study.of(list("ab") * 5, {"aac": np.eye(10)}), JACKKNIFE)


def test_the_shipped_arrays_are_small():
    assert transfer.ARRAYS.stat().st_size < 4_000_000
