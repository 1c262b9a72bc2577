import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.estimator_checks import check_estimator

from foldstore.analysis.classifiers.kstar import KStar
from foldstore.analysis.classifiers.mahalanobis import Mahalanobis
from foldstore.analysis.classifiers.naive_bayes import NaiveBayes
from foldstore.analysis.scaling import Scaler

X, y = make_classification(90, 4, n_informative=4, n_redundant=0, n_classes=3, random_state=0)
QUERIES = np.random.default_rng(1).normal(size=(20, 4))


@pytest.mark.parametrize("estimator", [KStar(), Mahalanobis(), Mahalanobis("separate")], ids=repr)
def test_conforms_to_scikit_learn(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert not [each["check_name"] for each in results if each["status"] == "failed"]


def test_kstar_follows_its_definition():
    def chances(distances):
        def excess(scale):
            p = np.exp((distances.min() - distances) / scale)
            return p.sum() ** 2 / (p**2).sum() - (1 + 0.2 * (len(p) - 1))

        return np.exp(-distances / brentq(excess, 1e-4, 1e4))

    model = KStar().fit(X, y)
    for query, found in zip(QUERIES, model.predict_proba(QUERIES), strict=True):
        votes = np.bincount(y, np.prod([chances(d) for d in np.abs(X - query).T], axis=0))
        assert found == pytest.approx(votes / votes.sum(), abs=2e-3)


def test_kstar_ignores_units_and_constant_features_and_survives_wide_input():
    def widen(rows):
        return np.column_stack([rows * [1e6, 1, 1e-6, 3], np.ones(len(rows))])

    expected = KStar().fit(X, y).predict_proba(QUERIES)
    assert KStar().fit(widen(X), y).predict_proba(widen(QUERIES)) == pytest.approx(
        expected, abs=2e-3
    )
    wide = KStar().fit(np.tile(X, 300), y).predict_proba(np.tile(QUERIES[:2], 300))
    assert wide.sum(axis=1) == pytest.approx(1)


def test_pooled_covariance_is_lda_with_equal_priors():
    model = Mahalanobis().fit(X, y)
    lda = LinearDiscriminantAnalysis(priors=[1 / 3] * 3).fit(X, y)
    assert list(model.predict(QUERIES)) == list(lda.predict(QUERIES))


def test_per_class_distances_match_scipy():
    found = Mahalanobis("separate").fit(X, y).squared_distances(QUERIES)
    for label in range(3):
        rows = X[y == label]
        inverse = np.linalg.inv(np.cov(rows.T))
        expected = cdist(QUERIES, [rows.mean(axis=0)], "mahalanobis", VI=inverse)[:, 0]
        assert found[:, label] == pytest.approx(expected**2)


@pytest.mark.parametrize("covariance", ["pooled", "separate"])
def test_redundant_columns_change_nothing(covariance):
    def padded(rows):
        return np.column_stack([rows, 1 - rows.sum(axis=1), np.full(len(rows), 0.1)])

    expected = Mahalanobis(covariance).fit(X, y).squared_distances(QUERIES)
    found = Mahalanobis(covariance).fit(padded(X), y).squared_distances(padded(QUERIES))
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("covariance", ["pooled", "separate"])
def test_classes_of_one_row_and_features_that_never_vary(covariance):
    model = Mahalanobis(covariance).fit([[0, 5], [1, 5]], ["a", "b"])
    assert list(model.predict([[0.2, 9], [0.9, 0]])) == ["a", "b"]
    flat = Mahalanobis(covariance).fit(np.ones((4, 2)), list("aabb"))
    assert flat.predict_proba([[1, 2]])[0] == pytest.approx([0.5, 0.5])


def test_a_rare_value_does_not_veto_a_class_in_naive_bayes():
    labels = np.repeat([0, 1], 20)
    telling = 5 * labels[:, None] + np.random.default_rng(0).normal(size=(40, 3))
    rare = np.eye(40)[:, [39]]
    model = NaiveBayes().fit(np.hstack([telling, rare]), labels)
    assert model.predict([[0, 0, 0, 1], [5, 5, 5, 0]]).tolist() == [0, 1]


def test_range_scaling_gives_each_column_a_span_of_one():
    blocks = [np.array([[0.0, 7], [0, 7], [4, 7]]), np.array([[1.0], [2], [9]])]
    scaled = Scaler.fit(blocks, "range").apply(blocks)
    assert np.ptp(scaled, axis=0) == pytest.approx([1, 0, 1])
