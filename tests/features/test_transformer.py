import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from foldstore import FeatureTransformer, FoldstoreError, feature

SEQUENCES = ["ACDKXACDK", "KK"]


def test_it_gives_what_a_store_gives(db, load):
    load("p1,ACDKXACDK,CCCCCCCCC,a", "p2,KK,CC,b")
    sets = "aac,paac:lag=2,dpc"
    frame = FeatureTransformer(sets).fit_transform(dict(zip(["p1", "p2"], SEQUENCES, strict=True)))
    stored = db.frame("mine", sets)
    assert list(frame.index) == list(stored.index)
    assert list(frame) == list(stored) == list(FeatureTransformer(sets).get_feature_names_out())
    np.testing.assert_equal(frame.to_numpy(), stored.to_numpy())


@pytest.mark.parametrize(
    "given",
    [
        iter(SEQUENCES),
        ["acdk xacdk\n", "kk*"],
        np.array(SEQUENCES),
        np.array(SEQUENCES)[:, None],
        pd.Series(SEQUENCES, [5, 5]),
        pd.DataFrame({"id": ["a", "b"], "Sequence": SEQUENCES}),
    ],
)
def test_sequences_in_any_container(given):
    assert FeatureTransformer().transform(given)["aac_k"].tolist() == [0.25, 1]


def test_no_sequences_give_no_rows():
    assert FeatureTransformer().transform([]).shape == (0, 20)


def test_in_a_search_over_sets():
    @feature
    def size(sequence):
        return len(sequence)

    sequences, labels = ["AK" * 2, "AK" * 9] * 4, [0, 1] * 4
    pipeline = make_pipeline(FeatureTransformer(), LogisticRegression())
    choices = {"featuretransformer__features": ["aac", [size]]}
    search = GridSearchCV(pipeline, choices, cv=2).fit(sequences, labels)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]
    assert pickle.loads(pickle.dumps(clone(pipeline)))[0].features == "aac"


@pytest.mark.parametrize(
    ("sets", "given", "message"),
    [
        ("ss_content", SEQUENCES, "needs ss"),
        ("aac@1", SEQUENCES, "only a store"),
        ("aaac", SEQUENCES, "did you mean"),
        ("aac", "ACD", "not one string"),
        ("aac", ["ACD", None], "row 1 holds None"),
        ("aac", {"p": "AC-D"}, "row 'p': the sequence has '-'"),
    ],
)
def test_faults(sets, given, message):
    with pytest.raises(FoldstoreError, match=message):
        FeatureTransformer(sets).fit_transform(given)
