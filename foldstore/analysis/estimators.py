"""One interface for every fitted model."""

from typing import Any, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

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
