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
    kernel: NDArray[np.float64] = left @ right.T
    kernel *= 2
    kernel -= np.einsum("ij,ij->i", left, left)[:, None]
    kernel -= np.einsum("ij,ij->i", right, right)
    kernel *= gamma
    # Values near underflow would make every later product slow.
    np.clip(kernel, -100, 0, out=kernel)
    return np.exp(kernel, out=kernel)


def gammas(values: NDArray[Any], low: int, high: int) -> NDArray[np.float64]:
    """The powers of two from `low` to `high`, divided by the total variance of the columns."""
    return 2.0 ** np.arange(low, high + 1) / (float(values.var(axis=0).sum()) or 1.0)


def chunks(rows: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, rows, size))
