"""Choosing a model's parameters on the training side alone."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from foldstore.analysis.estimators import Estimator
from foldstore.analysis.splitter import grouped_folds

Indices: TypeAlias = NDArray[np.intp]

TUNING_ROWS = 2_000
"""Parameters are chosen on a sample of about this many rows."""


def tuning_rows(size: int, seed: int) -> Indices:
    """The rows of a training side that tuning sees. It reads the groups of no others."""
    return np.random.default_rng(seed).permutation(size)[:TUNING_ROWS]


@dataclass(frozen=True, eq=False)
class Examples:
    """A training side as numbers. Classes are numbered from 0, and each of them occurs."""

    values: NDArray[np.floating]
    targets: NDArray[Any]
    groups: NDArray[np.int64]
    weights: NDArray[np.float64]
    seed: int
    labels: NDArray[Any] | None = None
    """The name of each class."""
    sets: Mapping[str, slice] = field(default_factory=dict)
    """The columns of each feature set."""

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def numeric(self) -> bool:
        return self.targets.dtype.kind == "f"

    @property
    def classes(self) -> int:
        return 0 if self.numeric else int(self.targets.max()) + 1

    @property
    def varied(self) -> bool:
        """Whether there is anything to learn: both the targets and the values differ."""
        return bool(np.ptp(self.targets)) and bool(np.ptp(self.values, axis=0).any())

    def take(self, rows: Indices) -> Self:
        """These rows, with their classes numbered afresh."""
        targets, labels = self.targets[rows], self.labels
        if not self.numeric:
            kept, targets = np.unique(targets, return_inverse=True)
            labels = None if labels is None else labels[kept]
        values, groups, weights = self.values[rows], self.groups[rows], self.weights[rows]
        return type(self)(values, targets, groups, weights, self.seed, labels, self.sets)

    def sample(self) -> Self:
        """At most `TUNING_ROWS` rows."""
        return self if len(self) <= TUNING_ROWS else self.take(tuning_rows(len(self), self.seed))

    def splits(self, count: int = 5) -> list[tuple[Indices, Indices]]:
        """Inner folds that keep groups whole, less those with one target value to learn from."""
        count = min(count, len(np.unique(self.groups)))
        if count < 2:
            return []
        folds = grouped_folds(self.groups, self.targets, count, self.seed)
        sides = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
        return [(train, test) for train, test in sides if len(set(self.targets[train])) > 1]

    def loss(self, rows: Indices, predicted: NDArray[Any]) -> float:
        """The weighted count of errors, or sum of squared errors, over these rows."""
        targets = self.targets[rows]
        errors = (predicted - targets) ** 2 if self.numeric else predicted != targets
        return float(errors @ self.weights[rows])


@dataclass(frozen=True)
class Tuned:
    """An estimator that is yet to be fitted, and the parameters that were chosen for it."""

    estimator: Estimator
    chosen: Mapping[str, float] = field(default_factory=dict)


def climb(
    loss: Callable[..., float],
    *axes: Sequence[float],
    steps: Sequence[int] = (2, 1),
    least_gain: float = 0,
) -> tuple[float, ...]:
    """Walk from the middle of a grid to a point that has no better neighbour.

    Long steps come first, to cross the plateaus of an error count. A move must lower the loss by
    more than the share `least_gain`.
    """

    @cache
    def loss_at(point: tuple[int, ...]) -> float:
        return loss(*(axis[index] for axis, index in zip(axes, point, strict=True)))

    best = tuple(len(axis) // 2 for axis in axes)
    for step in steps:
        while True:
            around = [
                (*best[:which], best[which] + move, *best[which + 1 :])
                for which, move in itertools.product(range(len(axes)), (-step, step))
                if 0 <= best[which] + move < len(axes[which])
            ]
            better = min(around, key=loss_at, default=None)
            if better is None or not loss_at(better) < loss_at(best) * (1 - least_gain):
                break
            best = better
    return tuple(axis[index] for axis, index in zip(axes, best, strict=True))


def axis(given: float, candidates: Iterable[float]) -> list[float]:
    """The values to try for a parameter: the one given, or the candidates if that is 0."""
    return [given] if given else [float(candidate) for candidate in candidates]


def calibrate(
    scores: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]
) -> tuple[float, float]:
    """The factor by which a softmax of held-out scores fits the targets best, and its log loss."""
    best = scores.max(axis=1)
    behind, lag = scores - best[:, None], best - scores[np.arange(len(targets)), targets]

    def log_loss(exponent: float) -> float:
        factor = 2.0**exponent
        losses = factor * lag + np.log(np.exp(factor * behind).sum(axis=1))
        return float(np.average(losses, weights=weights))

    found = minimize_scalar(log_loss, bounds=(-4, 10), method="bounded", options={"xatol": 0.05})
    return float(2.0**found.x), float(found.fun)
