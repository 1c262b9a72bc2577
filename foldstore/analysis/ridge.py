"""Kernel ridge regression, on a number or on an indicator for each class."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.special import softmax

from foldstore.analysis.estimators import Answer, likeliest, plain
from foldstore.analysis.kernels import KERNEL_ROWS, chunks, gammas, gaussian
from foldstore.analysis.tuning import Examples, Tuned, axis, calibrate, climb

LANDMARKS = 5_000


@dataclass(eq=False)
class KernelRidge:
    """A Gaussian kernel plus a constant, which serves as the intercept.

    Beyond `KERNEL_ROWS` rows the solution is sought among the kernel functions of `LANDMARKS`
    random rows (Nyström's method), at a cost that is linear in the rows.
    """

    alpha: float
    gamma: float
    sharpness: float = 1.0
    """The factor on class scores before the softmax that makes them probabilities."""
    seed: int = 0

    def fit(self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]) -> Self:
        self._numeric = targets.dtype.kind == "f"
        goals, self._offset = _encode(targets)
        if len(values) <= KERNEL_ROWS:
            self._basis = values
            factor = self._factor(values, weights)
            self._duals = linalg.cho_solve((factor, True), goals, check_finite=False)
            return self
        self._basis = values[np.random.default_rng(self.seed).permutation(len(values))[:LANDMARKS]]
        normal = self.alpha * self._kernel(self._basis, self._basis)
        moments = np.zeros((len(self._basis), goals.shape[1]))
        for rows in chunks(len(values), LANDMARKS):
            roots = np.sqrt(weights[rows, None])
            kernel = self._kernel(values[rows], self._basis) * roots
            normal += kernel.T @ kernel
            moments += kernel.T @ (goals[rows] * roots)
        # Landmarks that repeat would make the system singular.
        normal[np.diag_indices_from(normal)] *= 1 + 1e-10
        self._duals = linalg.cho_solve(linalg.cho_factor(normal), moments)
        return self

    def answer(self, values: NDArray[Any]) -> Answer:
        return self._decode(self._kernel(values, self._basis) @ self._duals)

    def jackknife(
        self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]
    ) -> Answer:
        """Each row's answer from all the others: its residual is dual / diagonal of the inverse."""
        self._numeric = targets.dtype.kind == "f"
        goals, self._offset = _encode(targets)
        factor = self._factor(values, weights)
        duals = linalg.cho_solve((factor, True), goals, check_finite=False)
        inverse, _ = linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)
        return self._decode(goals - duals / np.einsum("ij,ij->j", inverse, inverse)[:, None])

    def _kernel(self, left: NDArray[Any], right: NDArray[Any]) -> NDArray[np.float64]:
        kernel = gaussian(left, right, self.gamma)
        kernel += 1
        return kernel

    def _factor(self, values: NDArray[Any], weights: NDArray[Any]) -> NDArray[np.float64]:
        kernel = self._kernel(values, values)
        kernel[np.diag_indices_from(kernel)] += self.alpha / weights
        # The transpose is in LAPACK's order, so it is factored in place.
        return linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)

    def _decode(self, scores: NDArray[Any]) -> Answer:
        if self._numeric:
            return plain(scores[:, 0] + self._offset)
        return likeliest(softmax(self.sharpness * scores, axis=1))


def tune_ridge(examples: Examples, alpha: float, gamma: float, sharpness: float) -> Tuned:
    """Choose by the exact loss of leaving out each group in turn: log loss, or squared error."""
    sample = examples.sample()
    goals, _ = _encode(sample.targets)
    roots = np.sqrt(sample.weights)[:, None]
    groups = _groups_by_size(sample.groups)
    scored = slice(None) if sample.numeric else _learnable(sample)

    @cache
    def spectrum(gamma: float) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        kernel = (gaussian(sample.values, sample.values, gamma) + 1) * roots * roots.T
        eigenvalues, vectors = linalg.eigh(kernel, driver="evd", check_finite=False)
        vectors = np.ascontiguousarray(vectors * roots)
        return eigenvalues, vectors, vectors.T @ goals

    @cache
    def trial(alpha: float, gamma: float) -> tuple[float, float]:
        eigenvalues, vectors, projected = spectrum(gamma)
        shrunk = vectors / (eigenvalues + alpha)
        residuals = shrunk @ projected
        for rows in groups:
            blocks = shrunk[rows] @ vectors[rows].transpose(0, 2, 1)
            residuals[rows] = np.linalg.solve(blocks, residuals[rows])
        if sample.numeric:
            return 1.0, float(residuals[:, 0] ** 2 @ sample.weights)
        held_out = goals - residuals
        return calibrate(held_out[scored], sample.targets[scored], sample.weights[scored])

    alphas = axis(alpha, 2.0 ** np.arange(-11, 8, 1.5))

    def best_alpha(gamma: float) -> float:
        return climb(lambda alpha: trial(alpha, gamma)[1], alphas)[0]

    (gamma,) = climb(
        lambda gamma: trial(best_alpha(gamma), gamma)[1], axis(gamma, gammas(sample.values, -5, 5))
    )
    alpha = best_alpha(gamma)
    sharpness = sharpness or trial(alpha, gamma)[0]
    ridge = KernelRidge(alpha, gamma, sharpness, examples.seed)
    return Tuned(ridge, {"alpha": alpha, "gamma": gamma, "sharpness": sharpness})


def _encode(targets: NDArray[Any]) -> tuple[NDArray[Any], float]:
    """The columns to regress on, and what was subtracted from them."""
    if targets.dtype.kind == "f":
        return (targets - targets.mean())[:, None], float(targets.mean())
    return np.eye(targets.max() + 1, dtype=np.float32)[targets], 0.0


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
