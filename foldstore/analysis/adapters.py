"""scikit-learn's estimators as models of a run."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils.validation import has_fit_parameter

from foldstore.analysis.estimators import Answer, likeliest, plain, with_probability
from foldstore.analysis.targets import LEVELS
from foldstore.errors import UsageError


@dataclass(eq=False)
class Scikit:
    """A scikit-learn estimator. If it takes no weights, they are put on its probabilities."""

    template: Any
    ignores_sizes: bool = False
    """Whether it already treats all classes alike."""

    def fit(self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]) -> Self:
        self._fitted = clone(self.template)
        self._numeric = targets.dtype.kind == "f"
        self._priors, options = None, {}
        if np.ptp(weights) > 0 and not self.ignores_sizes:
            if has_fit_parameter(self._fitted, "sample_weight"):
                options["sample_weight"] = weights
            elif hasattr(self._fitted, "predict_proba"):
                self._priors = np.bincount(targets, weights) / np.bincount(targets)
            else:
                raise UsageError("to balance labels, an estimator needs weights or probabilities")
        self._fitted.fit(values, targets, **options)
        return self

    def answer(self, values: NDArray[Any]) -> Answer:
        if self._numeric:
            return plain(np.ravel(self._fitted.predict(values)).astype(float))
        probabilities = self._fitted.predict_proba(values)
        if self._priors is not None:
            probabilities = probabilities * self._priors
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        return likeliest(probabilities)


class Foreign(Scikit):
    """A user's estimator, whose `predict` has the last word, and which may lack probabilities."""

    def answer(self, values: NDArray[Any]) -> Answer:
        if self._numeric or self._priors is not None:
            return super().answer(values)
        predicted = np.ravel(self._fitted.predict(values)).astype(np.int64)
        if hasattr(self._fitted, "predict_proba"):
            return with_probability(predicted, self._fitted.predict_proba(values))
        if not hasattr(self._fitted, "decision_function"):
            return plain(predicted)
        scores = self._fitted.decision_function(values)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return with_probability(predicted, softmax(scores, axis=1))


class Forest(Scikit):
    def fit(self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]) -> Self:
        super().fit(values, targets, weights)
        # Threads would add up the trees' answers in an order that varies.
        self._fitted.set_params(n_jobs=1)
        return self

    def jackknife(
        self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]
    ) -> Answer:
        """Each row from the trees whose samples lack it, in a forest e times as large.

        Classes are weighted within each tree, so that every row is as likely to be left out.
        """
        trees = max(round(self.template.n_estimators * np.e), 100)
        forest = clone(self.template).set_params(n_estimators=trees, oob_score=True)
        if targets.dtype.kind == "f":
            return plain(forest.fit(values, targets).oob_prediction_)
        if np.ptp(weights) > 0:
            forest.set_params(class_weight="balanced_subsample")
        return likeliest(forest.fit(values, targets).oob_decision_function_)


def describe_estimator(estimator: Any) -> str:
    """A user's estimator on one line, with its parameters."""
    if not isinstance(estimator, BaseEstimator) or not hasattr(estimator, "predict"):
        raise UsageError(f"model must be a name or a scikit-learn estimator, not {estimator!r}")
    return " ".join(repr(estimator).split())


def task_of(estimator: Any, target: str, task: str | None) -> str | None:
    """The task that a user's estimator is made for, which must be the one asked for, if any."""
    own = "regression" if is_regressor(estimator) else "classification"
    if not is_regressor(estimator) and not is_classifier(estimator):
        return task
    if own == "regression" and target.strip().lower() in (*LEVELS, "sccs"):
        raise UsageError(
            f"{type(estimator).__name__} predicts a number, and {target} is a label; "
            "give a classifier, or a numeric target"
        )
    if task not in (None, own):
        raise UsageError(f"{type(estimator).__name__} is for {own}, and the task is {task}")
    return own


def adopt(estimator: Any, labels: NDArray[Any] | None, seed: int) -> Foreign:
    """A copy of a user's estimator, seeded. It sees classes as numbers, as do its class weights."""
    copy = clone(estimator)
    for key, value in copy.get_params().items():
        if key.endswith("random_state") and value is None:
            copy.set_params(**{key: seed})
        elif key.endswith("class_weight") and isinstance(value, dict) and labels is not None:
            named = {str(label): weight for label, weight in value.items()}
            copy.set_params(**{key: {i: named.get(each, 1) for i, each in enumerate(labels)}})
    return Foreign(copy)
