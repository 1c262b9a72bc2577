import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kinship import families, mutant, protein

import foldstore
from foldstore.analysis.homology import homology_groups, near_copies
from foldstore.analysis.splitter import grouped_folds, grouped_holdout
from foldstore.predictors.aligner import align_all
from foldstore.predictors.hits import Hits


def partition(groups):
    return sorted(np.flatnonzero(groups == each).tolist() for each in set(groups))


def test_copies_fragments_families_and_attributes_make_groups():
    sequences = ["AG", "AG", protein(1), mutant(protein(1), 0.5)[30:], *map(protein, range(2, 9))]
    kin = [None, np.nan, pd.NA, "", "a.1.1.1", "a.1.1.1", "b.1.1.0", "b.1.1.0", None, None, None]
    hits = align_all(sequences, copies=False)
    assert partition(homology_groups(sequences, hits, kin)) == [
        *([0, 1], [2, 3], [4, 5]),
        *([row] for row in range(6, 11)),
    ]
    organisms = [None] * 5 + ["E. coli", None, None, None, "e. coli ", "H. sapiens"]
    assert [4, 5, 9] in partition(homology_groups(sequences, hits, kin, [organisms]))


def test_a_shared_tag_or_small_domain_makes_no_group():
    sequences = ["MGSSHHHHHHSSGLVPRGSH" + protein(0, 30) + protein(n, 200) for n in (1, 2)]
    hits = align_all(sequences)
    assert len(hits) == 1
    assert partition(homology_groups(sequences, hits)) == [[0], [1]]


def test_folds_do_not_depend_on_the_order_of_rows():
    sequences = np.array(families(15, 2) + families(2, 2))
    labels = np.array([len(each) % 3 for each in sequences])

    def folds(rows, seed=0):
        chosen = sequences[rows].tolist()
        return grouped_folds(homology_groups(chosen, align_all(chosen)), labels[rows], 3, seed)

    rows, shuffled = np.arange(34), np.random.default_rng(0).permutation(34)
    assert (folds(rows)[shuffled] == folds(shuffled)).all()
    assert partition(folds(rows)) != partition(folds(rows, seed=1))


@given(
    st.lists(st.tuples(st.integers(0, 12), st.sampled_from("abc")), min_size=1), st.integers(2, 5)
)
def test_no_group_is_divided_and_no_fold_is_empty(rows, number):
    groups, labels = zip(*rows, strict=True)
    if len(set(groups)) < number:
        with pytest.raises(foldstore.FoldstoreError, match="form only"):
            grouped_folds(groups, labels, number)
        return
    folds = grouped_folds(groups, labels, number)
    assert set(folds) == set(range(number))
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))


def test_labels_and_quantities_are_spread_evenly():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(400), random.geometric(0.3, 400))
    labels = np.array(list("aaaaaabbbc"))[groups % 10]
    table = pd.crosstab(labels, grouped_folds(groups, labels, 5))
    assert (table.max(axis=1) - table.min(axis=1) <= 2).all()
    shares = pd.Series(grouped_holdout(groups, labels, 0.2)).groupby(labels).mean()
    assert shares.tolist() == pytest.approx([0.2] * 3, abs=0.02)
    values = random.normal(size=500)
    assert pd.Series(values).groupby(grouped_folds(range(500), values)).mean().std() < 0.04


@pytest.mark.parametrize("copies", [True, False])
def test_near_copies_across_folds(copies):
    one, two = protein(1), protein(2)
    sequences = [one, one, mutant(one, 0.7), two, two, mutant(two, 0.7), "AC", protein(4), "W"]
    hits = align_all(sequences, copies=copies)
    found = near_copies(sequences, hits, [0, 1, 0, 1, 1, 1, 0, 1, 1])
    assert np.flatnonzero(found.identical).tolist() == [0, 1]
    assert np.flatnonzero(found.similar).tolist() == [0, 1, 2]
    assert near_copies(sequences, hits, range(9)).similar.tolist() == [True] * 6 + [False] * 3


def test_no_proteins_make_no_groups():
    assert not len(homology_groups([], Hits.empty()))


def test_scikit_learn_sees_no_leak():
    from sklearn.model_selection import cross_val_score
    from sklearn.neighbors import KNeighborsClassifier

    sequences = families(60, 3, 0.9)
    X = np.array([[each.count(letter) for letter in "ACDEFGHIKLMNPQRSTVWY"] for each in sequences])
    y = np.repeat(np.random.default_rng(0).integers(0, 3, 60), 3)
    cv = foldstore.GroupedKFold(3, sequences=pd.Series(sequences))
    assert cross_val_score(KNeighborsClassifier(1), X, y, cv=cv).mean() < 0.5
    for train, test in foldstore.GroupedKFold(3).split(pd.DataFrame({"sequence": sequences}), y):
        assert not set(train // 3) & set(test // 3)
    with pytest.raises(foldstore.UsageError, match="a sequence for each"):
        next(foldstore.GroupedKFold().split(X))
