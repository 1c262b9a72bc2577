"""K*, the instance-based learner of Cleary and Trigg (ICML 1995), for real-valued features."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

_LOG_RATES = (-10.0, 22.0)
_BISECTIONS = 16
_NEGLIGIBLE = -40.0
"""An exponent that adds nothing to a sum; lower ones give subnormal numbers, which are slow."""


class KStar(ClassifierMixin, BaseEstimator):
    """Vote by the probability that a query turns into each training row.

    That probability is a product over features of exp(-|difference| / scale). Each query has its
    own scale for each feature, chosen so that the effective number of training rows,
    (sum p)^2 / sum p^2, lies `blend` percent of the way from those that tie for nearest to all of
    them. Units of features therefore do not matter.
    """

    def __init__(self, blend: float = 20) -> None:
        self.blend = blend

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if not 0 <= self.blend <= 100:
            raise ValueError(f"blend must be from 0 to 100, not {self.blend}")
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        self.columns_ = np.ascontiguousarray(rows.T)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        queries = validate_data(self, X, dtype=np.float64, reset=False)
        weights = (softmax(-self._complexity(query)) for query in queries)
        return np.array([np.bincount(self.codes_, each) for each in weights])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _complexity(self, query: NDArray[np.float64]) -> NDArray[np.float64]:
        """Minus the log probability of each training row, up to a constant."""
        distances = np.abs(self.columns_ - query[:, None])
        distances -= distances.min(axis=1, keepdims=True)
        farthest = distances.max(axis=1, keepdims=True)
        distances /= np.where(farthest > 0, farthest, 1)
        return decay_rates(distances, self.blend / 100) @ distances


def decay_rates(distances: NDArray[np.float64], blend: float) -> NDArray[np.float64]:
    """For each row of distances from 0 to 1, the inverse of the scale that gives this blend."""
    nearest = (distances == 0).sum(axis=1)
    wanted = nearest + blend * (distances.shape[1] - nearest)
    exponents = -distances.astype(np.float32)
    low, high = _LOG_RATES
    log_rates, step = np.full(len(distances), (low + high) / 2), (high - low) / 4
    for _ in range(_BISECTIONS):
        rates = np.exp(log_rates, dtype=np.float32)[:, None]
        weights = np.exp(np.maximum(exponents * rates, _NEGLIGIBLE))
        effective = weights.sum(axis=1) ** 2 / np.einsum("ij,ij->i", weights, weights)
        log_rates += np.where(effective > wanted, step, -step)
        step /= 2
    return np.exp(log_rates)
