"""The Gaussian kernel, which kernel ridge and the support vector machines share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

KERNEL_ROWS = 16_000
"""The most rows whose whole kernel matrix is held in memory: 2 GB."""

CHUNK = 1_000


def gaussian(left: NDArray[Any], right: NDArray[Any], gamma: float) -> NDArray[np.float64]:
    """exp(-gamma * squared distance) for each pair of rows, built in one matrix."""
    squares = squared_distances(left, right)
    return decay(squares, gamma, out=squares)


def squared_distances(left: NDArray[Any], right: NDArray[Any]) -> NDArray[np.float64]:
    # Single precision would leave the kernel indefinite by more than the least ridge.
    first = np.asarray(left, np.float64)
    second = first if right is left else np.asarray(right, np.float64)
    squares: NDArray[np.float64] = first @ second.T
    squares *= -2
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return squares


def decay(squares: NDArray[Any], gamma: float, out: NDArray[Any] | None = None) -> NDArray[Any]:
    kernel = np.multiply(squares, -gamma, out=out)
    # Values near underflow would make every later product slow.
    np.clip(kernel, -100, 0, out=kernel)
    return np.exp(kernel, out=kernel)


def total_variance(values: NDArray[Any]) -> float:
    """Half the mean squared distance between rows: the unit in which gamma is sought."""
    return float(values.var(axis=0).sum()) or 1.0


def chunks(rows: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, rows, size))
