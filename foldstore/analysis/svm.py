"""Support vector machines with a Gaussian kernel, and a jackknife that refits very little."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.svm import SVC, SVR

from foldstore.analysis.estimators import Answer, plain, with_probability
from foldstore.analysis.kernels import gaussian, total_variance
from foldstore.analysis.tuning import (
    Examples,
    Indices,
    Tuned,
    axis,
    calibrate,
    climb,
)
from foldstore.analysis.unlearning import left_out_decisions
from foldstore.pipeline.workers import Workers


@dataclass(eq=False)
class Svm:
    """libsvm on a kernel matrix from BLAS: a vote of all pairs of classes, or a regression."""

    c: float
    gamma: float
    sharpness: float = 1.0
    """The factor on class scores before the softmax that makes them probabilities."""

    def fit(self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]) -> Self:
        self._basis = values
        kernel = gaussian(values, values, self.gamma)
        self._machine = _Machine(kernel, targets, weights, self.c)
        return self

    def answer(self, values: NDArray[Any]) -> Answer:
        predicted, scores = self._machine.answer(gaussian(values, self._basis, self.gamma))
        return plain(predicted) if scores is None else self._calibrated(predicted, scores)

    def jackknife(
        self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]
    ) -> Answer | None:
        """Each row's class from all the others. There is no such shortcut for a number.

        Leaving out a row changes only the pairs of classes in which it is a support vector.
        """
        if targets.dtype.kind == "f":
            return None
        kernel = gaussian(values, values, self.gamma)
        classes = int(targets.max()) + 1

        def decide(pair: tuple[int, int]) -> NDArray[np.float64]:
            rows = np.concatenate([np.flatnonzero(targets == each) for each in pair])
            signs = np.where(targets[rows] == pair[0], 1.0, -1.0)
            return left_out_decisions(kernel, rows, signs, self.c * weights[rows])

        decisions = np.column_stack([*Workers().map(decide, combinations(range(classes), 2))])
        return self._calibrated(*_vote(decisions, classes))

    def _calibrated(self, predicted: NDArray[Any], scores: NDArray[Any]) -> Answer:
        return with_probability(predicted, softmax(self.sharpness * scores, axis=1))


def tune_svm(examples: Examples, c: float, gamma: float, sharpness: float, paper: bool) -> Tuned:
    """Choose by the errors in five inner folds, or in the papers' ten on the papers' grid."""
    sample = examples.sample()
    splits = sample.splits(10 if paper else 5)
    powers = 2.0 ** np.arange(-5, 6)

    @lru_cache(maxsize=4)
    def kernel(gamma: float) -> NDArray[np.float64]:
        return gaussian(sample.values, sample.values, gamma)

    @cache
    def trial(c: float, gamma: float) -> tuple[float, NDArray[Any]]:
        whole = kernel(gamma)
        # A class that a training side lacks is scored as having clearly lost.
        scores = np.full((len(sample), sample.classes), -2.0)

        def test(split: tuple[Indices, Indices]) -> float:
            train, rows = split
            columns = whole.take(train, axis=1)
            machine = _Machine(columns[train], sample.targets[train], sample.weights[train], c)
            predicted, found = machine.answer(columns[rows])
            if found is not None:
                scores[np.ix_(rows, machine.solver.classes_)] = found
            return sample.loss(rows, predicted)

        return sum(Workers().map(test, splits)), scores

    # The climb starts in the middle, and costs most where gamma is large.
    c, gamma = climb(
        lambda c, gamma: trial(c, gamma)[0],
        axis(c, powers if paper else 2.0 ** np.arange(-4, 9)),
        axis(gamma, powers if paper else 2.0 ** np.arange(-7, 6) / total_variance(sample.values)),
    )
    if not sharpness and not sample.numeric:
        sharpness, _ = calibrate(trial(c, gamma)[1], sample.targets, sample.weights)
    return Tuned(Svm(c, gamma, sharpness), {"c": c, "gamma": gamma, "sharpness": sharpness})


class _Machine:
    """libsvm fitted on a kernel matrix. A numeric target is standardised for it."""

    def __init__(
        self, kernel: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any], c: float
    ) -> None:
        if targets.dtype.kind == "f":
            self.mean, self.spread = targets.mean(), targets.std() or 1.0
            self.solver = SVR(C=c, kernel="precomputed")
            targets = (targets - self.mean) / self.spread
        else:
            self.solver = SVC(C=c, kernel="precomputed", decision_function_shape="ovo")
        self.solver.fit(kernel, targets, sample_weight=weights)

    def answer(self, kernel: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any] | None]:
        if isinstance(self.solver, SVR):
            return self.solver.predict(kernel) * self.spread + self.mean, None
        decisions = self.solver.decision_function(kernel)
        # scikit-learn turns the sign when there are only two classes.
        decisions = -decisions[:, None] if decisions.ndim == 1 else decisions
        winners, scores = _vote(decisions, len(self.solver.classes_))
        return self.solver.classes_[winners], scores


def _vote(decisions: NDArray[Any], classes: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """libsvm's winner, and for each class its worst decision against another."""
    votes = np.zeros((len(decisions), classes), np.int64)
    worst = np.full(votes.shape, np.inf)
    first, second = np.triu_indices(classes, 1)
    for each in range(classes):
        own, other = decisions[:, first == each], decisions[:, second == each]
        votes[:, each] = (own > 0).sum(axis=1) + (other <= 0).sum(axis=1)
        worst[:, each] = np.hstack([own, -other]).min(axis=1)
    return votes.argmax(axis=1), worst
