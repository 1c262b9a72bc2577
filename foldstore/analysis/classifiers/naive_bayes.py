"""Gaussian naive Bayes that can bear columns with few distinct values."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.naive_bayes import GaussianNB


class NaiveBayes(GaussianNB):
    """No class's spread in a column is under a sixth of the mean step between its distinct values.

    A column that is nearly always 0 would otherwise veto every class that never had another value.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        super().fit(X, y, sample_weight)
        steps = np.diff(np.sort(X, axis=0), axis=0)
        precision = steps.sum(axis=0) / np.maximum(np.count_nonzero(steps, axis=0), 1)
        self.var_: np.ndarray = np.maximum(self.var_, np.square(precision / 6))
        return self
