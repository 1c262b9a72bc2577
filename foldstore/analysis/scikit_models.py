"""The models that stand on scikit-learn, which takes seconds to import. See `models`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from foldstore.analysis.adapters import Forest, Scikit
from foldstore.analysis.classifiers.kstar import KStar
from foldstore.analysis.classifiers.mahalanobis import Mahalanobis
from foldstore.analysis.classifiers.naive_bayes import NaiveBayes
from foldstore.analysis.kernels import total_variance
from foldstore.analysis.models import TREE_ROWS
from foldstore.analysis.svm import tune_svm
from foldstore.analysis.tuning import Examples, Tuned, axis, climb
from foldstore.errors import UsageError, unknown_name


def svm(
    examples: Examples,
    c: float = 0.0,
    gamma: float = 0.0,
    grid: str = "scaled",
    sharpness: float = 0.0,
) -> Tuned:
    if grid not in ("scaled", "paper"):
        raise UsageError(unknown_name("svm:grid", grid, ("scaled", "paper")))
    return tune_svm(examples, c, gamma, sharpness, paper=grid == "paper")


def rf(examples: Examples, trees: int = 300, max_features: int = 0) -> Tuned:
    width = examples.values.shape[1]
    usual = max(int(width**0.5), min(width // 3, 100) if examples.numeric else 1)
    forest = RandomForestRegressor if examples.numeric else RandomForestClassifier
    tried = min(max_features or usual, width)
    drawn = TREE_ROWS if len(examples) > TREE_ROWS else None
    template = forest(
        trees, max_features=tried, max_samples=drawn, random_state=examples.seed, n_jobs=-1
    )
    return Tuned(Forest(template))


def boosting(examples: Examples, trees: int = 100, rate: float = 0.1) -> Tuned:
    kind = HistGradientBoostingRegressor if examples.numeric else HistGradientBoostingClassifier
    return _wrap(
        kind(
            max_iter=trees,
            learning_rate=rate,
            max_leaf_nodes=15,
            max_bins=63,
            min_samples_leaf=int(np.clip(len(examples) // 20, 2, 20)),
            # Without a penalty, the steps for rare labels diverge.
            l2_regularization=1.0,
            early_stopping=False,
            random_state=examples.seed,
        )
    )


def lda(examples: Examples, components: int = 0) -> Tuned:
    # With nearly as many columns as rows, the pooled covariance is mostly noise.
    most = components or max((len(examples) - examples.classes) // 4, 1)
    if examples.values.shape[1] <= most:
        return _wrap(LinearDiscriminantAnalysis())
    steps = PCA(most, random_state=examples.seed), LinearDiscriminantAnalysis()
    return Tuned(Scikit(make_pipeline(*steps)), {"components": most})


def logreg(examples: Examples, c: float = 0.0) -> Tuned:
    candidates = axis(c, 4.0 ** np.arange(-3, 8) / total_variance(examples.sample().values))
    return _search(examples, "c", candidates, lambda c: LogisticRegression(C=c, max_iter=300))


def knn(examples: Examples, k: int = 0) -> Tuned:
    kind = KNeighborsRegressor if examples.numeric else KNeighborsClassifier
    fewest = min((len(train) for train, _ in examples.sample().splits()), default=1)
    candidates = axis(k, (each for each in (1, 3, 5, 9, 15, 25, 45) if each <= fewest))
    return _search(examples, "k", candidates, lambda k: kind(int(k), weights="distance"))


def nb(examples: Examples) -> Tuned:
    # The default lets a column that is constant in one class decide alone.
    return _wrap(NaiveBayes(var_smoothing=1e-3))


def kstar(examples: Examples, blend: float = 20.0) -> Tuned:
    return _wrap(KStar(blend=blend))


def mahalanobis(examples: Examples, covariance: str = "pooled") -> Tuned:
    return Tuned(Scikit(Mahalanobis(covariance=covariance), ignores_sizes=True))


def _wrap(estimator: Any) -> Tuned:
    return Tuned(Scikit(estimator))


def _search(
    examples: Examples, name: str, candidates: list[float], build: Callable[[float], Any]
) -> Tuned:
    sample = examples.sample()
    splits = sample.splits()

    def loss(value: float) -> float:
        total = 0.0
        for train, test in splits:
            side = sample.take(train)
            fitted = Scikit(build(value)).fit(side.values, side.targets, side.weights)
            predicted, _ = fitted.answer(sample.values[test])
            if not sample.numeric:
                predicted = np.unique(sample.targets[train])[predicted]
            total += sample.loss(test, predicted)
        return total

    (best,) = climb(loss, candidates)
    return Tuned(Scikit(build(best)), {name: best})
