"""Classification by the least Mahalanobis distance to a class mean."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

COVARIANCES = ("pooled", "separate")
_FLAT = 1e-6
"""A spread below this share of the greatest is rounding error."""


class Mahalanobis(ClassifierMixin, BaseEstimator):
    """Assign the class whose mean is nearest. The sizes of the classes play no part.

    covariance: "pooled" over the classes, as in discriminant analysis, or "separate" for each.
        A class whose own covariance is singular, as when it has too few rows, takes the pooled one.

    Directions in which the training rows do not vary are dropped, so shares that sum to 1 give
    what all but one of them would.
    """

    def __init__(self, covariance: str = "pooled") -> None:
        self.covariance = covariance

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.covariance not in COVARIANCES:
            raise ValueError(f"covariance must be pooled or separate, not {self.covariance!r}")
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self.centre_ = rows.mean(axis=0)
        self.basis_ = _pooled_basis(rows - self.centre_, codes)
        whitened = (rows - self.centre_) @ self.basis_
        groups = [whitened[codes == code] for code in range(len(self.classes_))]
        self.means_ = np.array([group.mean(axis=0) for group in groups])
        own = self.covariance == "separate"
        self.bases_ = [_own_basis(group) if own else None for group in groups]
        return self

    def squared_distances(self, X: ArrayLike) -> NDArray[np.float64]:
        """A row for each query, and a column for each of `classes_`."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        whitened = (rows - self.centre_) @ self.basis_
        offsets = (
            whitened - mean if basis is None else (whitened - mean) @ basis
            for mean, basis in zip(self.means_, self.bases_, strict=True)
        )
        return np.column_stack([np.square(offset).sum(axis=1) for offset in offsets])

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return softmax(-self.squared_distances(X) / 2, axis=1)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        nearest = self.squared_distances(X).argmin(axis=1)
        return self.classes_[nearest]


def _axes(centred: NDArray[np.float64], freedom: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The principal axes, as columns, and the standard deviation along each."""
    _, singular, axes = np.linalg.svd(centred, full_matrices=False)
    return axes.T, singular / np.sqrt(max(freedom, 1))


def _pooled_basis(centred: NDArray[np.float64], codes: NDArray[np.intp]) -> NDArray[np.float64]:
    """The map to coordinates in which the pooled covariance is the identity."""
    scales = np.where(np.ptp(centred, axis=0) > 0, centred.std(axis=0), np.inf)
    axes, spreads = _axes(centred / scales, len(centred) - 1)
    varied = spreads > _FLAT * spreads.max()
    basis = axes[:, varied] / spreads[varied] / scales[:, None]
    rows = centred @ basis
    means = np.array([rows[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    axes, spreads = _axes(rows - means[codes], len(rows) - len(means))
    # A direction that varies only between classes separates them perfectly: keep it, but finite.
    return basis @ (axes / np.maximum(spreads, _FLAT))


def _own_basis(rows: NDArray[np.float64]) -> NDArray[np.float64] | None:
    if len(rows) <= rows.shape[1]:
        return None
    axes, spreads = _axes(rows - rows.mean(axis=0), len(rows) - 1)
    return axes / spreads if (spreads > _FLAT).all() else None
