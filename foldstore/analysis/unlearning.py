"""What a support vector machine would say of each training row, had it been fitted without it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from sklearn.svm import SVC

TOLERANCE = 1e-3
"""How far libsvm lets a margin be from its optimum."""

_ROUNDS = 8
_MOST_STEPS = 500
_FLAT = 1e-9


def left_out_decisions(
    whole: NDArray[Any], rows: NDArray[np.intp], signs: NDArray[Any], bounds: NDArray[Any]
) -> NDArray[np.float64]:
    """For every row of the kernel, the decision of this pair's machine fitted without that row."""
    kernel = whole[np.ix_(rows, rows)]
    coefficients, intercept = _solve(kernel, signs, bounds)
    decisions = coefficients @ whole[rows] + intercept
    sizes = np.abs(coefficients)
    capped = sizes >= bounds * (1 - 1e-9)
    slack = decisions[rows] * signs - 1
    free = (sizes > 0) & ~capped
    machine = _Machine(kernel * np.outer(signs, signs), signs, bounds, sizes, slack, free, capped)
    # Jumps save most where many rows are free, but on nearly dependent rows they do not settle.
    credit = 3
    for left in np.flatnonzero(sizes).tolist():
        margin = None
        if credit > 0:
            margin = machine.jump(left)
            credit += -3 if margin is None else 1
        if margin is None:
            margin = machine.glide(left)
        # So close to zero, the sign depends on where libsvm stops.
        if margin is None or abs(margin) < 10 * TOLERANCE:
            rest = np.delete(np.arange(len(rows)), left)
            found, offset = _solve(kernel[np.ix_(rest, rest)], signs[rest], bounds[rest])
            decisions[rows[left]] = found @ kernel[left, rest] + offset
        else:
            decisions[rows[left]] = margin * signs[left]
    return decisions


def _solve(
    kernel: NDArray[Any], signs: NDArray[Any], bounds: NDArray[Any]
) -> tuple[NDArray[np.float64], float]:
    """The signed coefficients and the intercept of a machine whose positive rows come first."""
    if signs[0] == signs[-1]:
        return np.zeros(len(signs)), float(signs[0])
    solver = SVC(kernel="precomputed").fit(kernel, signs < 0, sample_weight=bounds)
    coefficients = np.zeros(len(signs))
    coefficients[solver.support_] = -solver.dual_coef_[0]
    return coefficients, float(-solver.intercept_[0])


@dataclass(frozen=True, eq=False)
class _Machine:
    """A fitted machine. Each method gives one row's margin once it is removed, or else None.

    A row's slack is its margin less 1. It is 0 where the size of the row's coefficient is free
    between its bounds, negative where that is capped, and positive where it is 0.
    """

    gram: NDArray[np.float64]
    """The kernel, times both rows' signs."""
    signs: NDArray[np.float64]
    bounds: NDArray[np.float64]
    sizes: NDArray[np.float64]
    slack: NDArray[np.float64]
    free: NDArray[np.bool_]
    capped: NDArray[np.bool_]

    def jump(self, left: int) -> float | None:
        """A primal-dual active set method: solve, then move every row that is on a wrong side."""
        free, capped, sizes, slack = self.free.copy(), self.capped.copy(), self.sizes, self.slack
        capped[left] = free[left] = False
        for _ in range(_ROUNDS):
            if not len(rows := np.flatnonzero(free)):
                return None
            change = np.where(free, 0, capped * self.bounds - sizes)
            moved = np.flatnonzero(change)
            slack = slack + change[moved] @ self.gram[moved]
            change[rows], response = self._restore(rows, slack[rows], float(change @ self.signs))
            sizes, slack = sizes + change, slack + response
            below, above = free & (sizes < 0), free & (sizes > self.bounds)
            entering = ~free & np.where(capped, slack > TOLERANCE, slack < -TOLERANCE)
            entering[left] = False
            if not (below | above | entering).any():
                return float(slack[left] + 1)
            free = (free & ~below & ~above) | entering
            capped = (capped | above) & ~entering
        return None

    def glide(self, left: int) -> float | None:
        """Shrink the row's coefficient to 0, stopping wherever another row changes sides.

        This is the decremental method of Cauwenberghs and Poggio (NIPS 2000).
        """
        sizes, slack, free = self.sizes.copy(), self.slack.copy(), self.free.copy()
        # The sign that each row's slack has to keep, or 0 for the rows that are not held to one.
        sides = np.where(self.capped, -1.0, 1.0) * ~free
        free[left], sides[left] = False, 0
        for _ in range(_MOST_STEPS):
            if len(rows := free.nonzero()[0]):
                moves, rates = self._restore(rows, -self.gram[left, rows], -self.signs[left])
                rates -= self.gram[left]
                remaining = sizes[left]
            else:
                # Until a row is free to take over, only the intercept can move.
                moves, rates, remaining = np.empty(0), -self.signs[left] * self.signs, np.inf
            times = np.maximum(slack * sides, _FLAT**2) / np.maximum(-rates * sides, _FLAT**4)
            room = np.where(moves > 0, self.bounds[rows] - sizes[rows], sizes[rows])
            times[rows] = room / np.maximum(np.abs(moves), _FLAT**4)
            row = times.argmin()
            if times[row] >= remaining:
                return float(slack[left] + remaining * rates[left] + 1)
            if times[row] > 1 / _FLAT:
                return None
            slack += times[row] * rates
            sizes[rows] += times[row] * moves
            sizes[left] -= times[row] * (len(rows) > 0)
            sides[row] = free[row] * (-1.0 if sizes[row] > self.bounds[row] / 2 else 1.0)
            free[row], slack[row] = not free[row], 0
        return None

    def _restore(
        self, rows: NDArray[np.intp], slack: NDArray[np.float64], imbalance: float
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The free rows' moves that cancel their slack and an imbalance, and all slacks' change."""
        block, size = self.gram[rows], len(rows)
        system = np.zeros((size + 1, size + 1))
        system[:size, :size] = block[:, rows]
        system[size, :size] = system[:size, size] = self.signs[rows]
        system.flat[: -1 : size + 2] += _FLAT
        wanted = np.concatenate((-slack, (-imbalance,)))
        step = lapack.dgesv(system.T, wanted, overwrite_a=True, overwrite_b=True)[2]
        return step[:size], step[:size] @ block + step[size] * self.signs
