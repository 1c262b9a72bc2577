"""Kernel ridge regression, on a number or on an indicator for each class."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.special import softmax

from foldstore.analysis.estimators import Answer, likeliest, plain
from foldstore.analysis.kernels import (
    KERNEL_ROWS,
    chunks,
    decay,
    gaussian,
    squared_distances,
    total_variance,
)
from foldstore.analysis.tuning import Examples, Tuned, axis, calibrate, climb

LANDMARKS = (2_000, 5_000)
"""The fewest and the most. More labels or columns need more of them."""

_LEAST_SINGLE_RIDGE = 0.02


@dataclass(eq=False)
class KernelRidge:
    """A Gaussian kernel plus a constant, which serves as the intercept."""

    alpha: float
    gamma: float
    sharpness: float = 1.0
    """The factor on class scores before the softmax that makes them probabilities."""
    landmarks: int = 0
    """If not 0, only the kernel functions of this many random rows are combined (Nyström's
    method), at a cost that is linear in the rows.
    """
    seed: int = 0

    def fit(self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]) -> Self:
        self._numeric = targets.dtype.kind == "f"
        goals, self._offset = _encode(targets)
        if not self.landmarks:
            self._basis = np.asarray(values, np.float64)
            factor = _factor(gaussian(self._basis, self._basis, self.gamma), self.alpha / weights)
            self._duals = linalg.cho_solve((factor, True), goals, check_finite=False)
            return self
        chosen = np.random.default_rng(self.seed).permutation(len(values))[: self.landmarks]
        self._basis = np.asarray(values[chosen], np.float64)
        normal = self.alpha * self._kernel(self._basis)
        moments = np.zeros((len(self._basis), goals.shape[1]))
        for rows in chunks(len(values), LANDMARKS[1]):
            roots = np.sqrt(weights[rows, None])
            kernel = self._kernel(values[rows])
            kernel *= roots
            normal += kernel.T @ kernel
            moments += kernel.T @ (goals[rows] * roots)
        # Landmarks that repeat would make the system singular.
        normal[np.diag_indices_from(normal)] *= 1 + 1e-11
        self._duals = linalg.cho_solve(linalg.cho_factor(normal), moments)
        return self

    def answer(self, values: NDArray[Any], votes: NDArray[Any] | float = 0.0) -> Answer:
        """`votes` are added to the scores of the classes."""
        return self._decode(self._kernel(values) @ self._duals + votes)

    def jackknife(
        self,
        values: NDArray[Any],
        targets: NDArray[Any],
        weights: NDArray[Any],
        votes: NDArray[Any] | float = 0.0,
    ) -> Answer:
        """Each row's answer from all the others, in closed form and without landmarks."""
        self._numeric = targets.dtype.kind == "f"
        goals, self._offset = _encode(targets)
        factor = _factor(gaussian(values, values, self.gamma), self.alpha / weights)
        return self._decode(_held_out(factor, goals, [np.arange(len(goals))[:, None]]) + votes)

    def _kernel(self, values: NDArray[Any]) -> NDArray[np.float64]:
        kernel = gaussian(values, self._basis, self.gamma)
        kernel += 1
        return kernel

    def _decode(self, scores: NDArray[Any]) -> Answer:
        if self._numeric:
            return plain(scores[:, 0] + self._offset)
        return likeliest(softmax(self.sharpness * scores, axis=1))


def ridge(
    examples: Examples,
    alpha: float = 0.0,
    gamma: float = 0.0,
    sharpness: float = 0.0,
    landmarks: int = 0,
) -> Tuned:
    """Choose by the exact loss of leaving out each group in turn: log loss, or squared error."""
    enough = int(np.clip(max(20 * examples.classes, 4 * examples.values.shape[1]), *LANDMARKS))
    landmarks = min(landmarks, KERNEL_ROWS) or (enough if len(examples) > 3 * enough else 0)
    if not (alpha and gamma and sharpness):
        alpha, gamma, fitted = _search(examples.sample(), alpha, gamma, rough=bool(landmarks))
        sharpness = sharpness or fitted
    chosen = {"alpha": alpha, "gamma": gamma, "sharpness": sharpness}
    model = KernelRidge(alpha, gamma, sharpness, landmarks, examples.seed)
    return Tuned(model, chosen | ({"landmarks": landmarks} if landmarks else {}))


def _search(
    sample: Examples, alpha: float, gamma: float, rough: bool
) -> tuple[float, float, float]:
    """If `rough`, ridges that are large enough are tried in single precision: twice as fast."""
    goals, _ = _encode(sample.targets)
    squares, unit = squared_distances(sample.values, sample.values), total_variance(sample.values)
    single = squares.astype(np.float32) if rough else squares
    groups = _groups_by_size(sample.groups)
    scored = slice(None) if sample.numeric else _learnable(sample)

    def penalty(share: float, gamma: float) -> float:
        # The best ridge shrinks with gamma, so it is sought as a multiple of that.
        return alpha or share * min(gamma * unit, 1)

    @cache
    def trial(share: float, gamma: float) -> tuple[float, float]:
        ridges = penalty(share, gamma) / sample.weights
        kernel = decay(single if ridges.min() >= _LEAST_SINGLE_RIDGE else squares, gamma)
        held_out = _held_out(_factor(kernel, ridges), goals, groups)
        if sample.numeric:
            return 1.0, float((held_out - goals)[:, 0] ** 2 @ sample.weights)
        return calibrate(held_out[scored], sample.targets[scored], sample.weights[scored])

    share, gamma = climb(
        lambda share, gamma: trial(share, gamma)[1],
        axis(alpha, 3.0 ** np.arange(-7, 6)),
        axis(gamma, 2.0 ** np.arange(-6, 5) / unit),
        steps=(1,),
        least_gain=0.002,
    )
    return penalty(share, gamma), gamma, trial(share, gamma)[0]


def _factor(kernel: NDArray[Any], ridges: NDArray[Any]) -> NDArray[Any]:
    """Overwrite a Gaussian kernel with the Cholesky factor of the whole system."""
    kernel += 1
    kernel[np.diag_indices_from(kernel)] += ridges
    # The transpose is in LAPACK's order, so it is factored in place.
    return linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)


def _held_out(
    factor: NDArray[np.float64], goals: NDArray[Any], groups: list[NDArray[np.intp]]
) -> NDArray[np.float64]:
    """Each group's scores from all the other rows. The factor is overwritten.

    A group's residuals are its dual coefficients, solved against its block of the inverse.
    """
    residuals = linalg.cho_solve((factor, True), goals.astype(factor.dtype), check_finite=False)
    invert = linalg.get_lapack_funcs("trtri", [factor])
    columns = invert(factor, lower=True, overwrite_c=True)[0].T
    for rows in groups:
        if rows.shape[1] == 1:
            residuals[rows[:, 0]] /= np.einsum("ij,ij->i", columns, columns)[rows]
        else:
            own = columns[rows]
            residuals[rows] = np.linalg.solve(own @ own.transpose(0, 2, 1), residuals[rows])
    return goals - residuals


def _encode(targets: NDArray[Any]) -> tuple[NDArray[Any], float]:
    """The columns to regress on, and what was subtracted from them."""
    if targets.dtype.kind == "f":
        return (targets - targets.mean())[:, None], float(targets.mean())
    return np.equal.outer(targets, np.arange(targets.max() + 1)).astype(np.float32), 0.0


def _groups_by_size(groups: NDArray[Any]) -> list[NDArray[np.intp]]:
    """For each size of group, a matrix with the row numbers of one such group in each row."""
    _, owners, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(owners, kind="stable")
    return [order[sizes[owners[order]] == size].reshape(-1, size) for size in np.unique(sizes)]


def _learnable(examples: Examples) -> NDArray[np.bool_]:
    """The rows whose class is also in another group, or all rows if there is none."""
    pairs = np.unique(np.column_stack([examples.targets, examples.groups]), axis=0)
    spread = np.bincount(pairs[:, 0])[examples.targets] > 1
    return spread if spread.any() else ~spread
