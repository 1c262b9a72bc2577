"""One interface for every fitted model, and scikit-learn's estimators behind it."""

from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from foldstore.errors import UsageError

Answer: TypeAlias = tuple[NDArray[Any], NDArray[Any]]
"""For each row, the prediction, and the probability of that class or NaN."""


class Estimator(Protocol):
    """Targets are floats, or classes numbered from 0. It may also have a faster `jackknife`."""

    def fit(self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]) -> Self: ...

    def answer(self, values: NDArray[Any]) -> Answer: ...


def plain(predicted: NDArray[Any]) -> Answer:
    """Predictions that come without probabilities."""
    return predicted, np.full(len(predicted), np.nan)


def likeliest(probabilities: NDArray[Any]) -> Answer:
    return probabilities.argmax(axis=1), probabilities.max(axis=1)


def with_probability(predicted: NDArray[Any], probabilities: NDArray[Any]) -> Answer:
    return predicted, probabilities[np.arange(len(predicted)), predicted]


class Guess:
    """The weightiest class or the mean, for a training side that has nothing else to teach."""

    def fit(self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]) -> Self:
        if targets.dtype.kind == "f":
            self._answer = plain(np.array([targets.mean()]))
        else:
            self._answer = likeliest(np.bincount(targets, weights)[None] / weights.sum())
        return self

    def answer(self, values: NDArray[Any]) -> Answer:
        return self._answer[0].repeat(len(values)), self._answer[1].repeat(len(values))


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
