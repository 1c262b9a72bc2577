import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn import metrics

from foldstore.analysis.scores import score
from foldstore.analysis.targets import parse_target, unify_case
from foldstore.errors import UsageError

approx = pytest.approx


def test_class_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.choice(["c.1", "c.10", "c.2"], 200, p=[0.6, 0.3, 0.1]).astype(object)
    predicted = np.where(rng.random(200) < 0.6, truth, rng.permutation(truth))
    scores = score(truth, truth, predicted, np.ones(200))
    assert scores.labels == ("c.1", "c.2", "c.10")
    assert scores.accuracy == approx(metrics.accuracy_score(truth, predicted))
    assert scores.balanced_accuracy == approx(metrics.balanced_accuracy_score(truth, predicted))
    assert scores.mcc == approx(metrics.matthews_corrcoef(truth, predicted))
    confusion = metrics.confusion_matrix(truth, predicted, labels=scores.labels)
    assert (scores.confusion.to_numpy() == confusion).all()
    for label, row in scores.per_class.iterrows():
        actual, called = truth == label, predicted == label
        assert row.sensitivity == approx(metrics.recall_score(actual, called))
        assert row.specificity == approx(metrics.recall_score(~actual, ~called))
        assert row.precision == approx(metrics.precision_score(actual, called))
        assert row.mcc == approx(metrics.matthews_corrcoef(actual, called))


@pytest.mark.parametrize(("common", "rare", "positive"), [("b", "a", "a"), ("yes", "no", "yes")])
def test_areas_under_curves_agree_with_scikit_learn(common, rare, positive):
    rng = np.random.default_rng(1)
    truth = rng.choice([common, rare], 300, p=[0.7, 0.3]).astype(object)
    chance = (rng.integers(0, 12, 300) + 5 * (truth == positive)) / 16
    other = ({common, rare} - {positive}).pop()
    predicted = np.where(chance > 0.5, positive, other)
    scores = score(truth, truth, predicted, np.maximum(chance, 1 - chance))
    assert scores.roc_auc == approx(metrics.roc_auc_score(truth == positive, chance))
    assert scores.pr_auc == approx(metrics.average_precision_score(truth == positive, chance))


def test_number_scores_agree_with_scikit_learn():
    truth, noise = np.random.default_rng(2).normal(size=(2, 100)).round(1)
    scores = score(truth, truth, truth + noise, np.full(100, np.nan))
    assert scores.rmse == approx(metrics.root_mean_squared_error(truth, truth + noise))
    assert scores.r2 == approx(metrics.r2_score(truth, truth + noise))
    assert scores.spearman == approx(spearmanr(truth, truth + noise).statistic)


@pytest.mark.parametrize(
    ("values", "task", "expected"),
    [
        (["1.5", "2", "NA", "3e2"], None, [1.5, 2, None, 300]),
        (["1,5", "2,25", "-", "3"], None, [1.5, 2.25, None, 3]),
        (["1,500", "2.5", "3"], None, [1500, 2.5, 3]),
        ([str(each) for each in range(60)], None, list(range(60))),
        (["0", "1.0", "1"], None, ["0", "1", "1"]),
        (["1", "2", "3"], "classification", ["1", "2", "3"]),
        (["1", "2", "3"], "regression", [1, 2, 3]),
        (["1.1.1", "2.7.1"] * 2, None, ["1.1.1", "2.7.1"] * 2),
        ([" nucleus", "membrane", None], None, ["nucleus", "membrane", None]),
    ],
)
def test_targets_are_read_as_labels_or_numbers(values, task, expected):
    parsed = parse_target("x", pd.Series(values), task)
    assert [None if pd.isna(each) else each for each in parsed] == expected


@pytest.mark.parametrize(
    "values", [["1", "2", "3"], ["1.5", "2.5", "high"], ["<5", "7.5", "9"], ["1,500", "2", "3"]]
)
def test_an_unclear_target_asks_for_the_task(values):
    with pytest.raises(UsageError, match="--task"):
        parse_target("x", pd.Series(values), None)


def test_words_in_another_case_are_one_label():
    labels = pd.Series(["Yes", "yes", "yes", "NO", "a", "A"])
    assert unify_case(labels).tolist() == ["yes", "yes", "yes", "NO", "a", "A"]
