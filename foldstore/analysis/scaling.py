"""Joining feature sets into one matrix, on a scale that is learned from the training side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from foldstore.analysis.kernels import chunks

SINGLE_PRECISION_CELLS = 20_000_000
"""A larger matrix is kept in single precision."""


@dataclass(frozen=True, eq=False)
class Scaler:
    centres: NDArray[np.float64]
    factors: NDArray[np.float64]
    dtype: type

    @classmethod
    def fit(cls, blocks: Sequence[NDArray[Any]], scaling: str) -> Self:
        """`standard` gives each column a variance of 1. `balanced` keeps that as the mean, and
        shares the total equally among the blocks, whatever their widths. `range` gives each column
        a span of 1, which does not inflate one that is mostly 0.
        """
        width = sum(block.shape[1] for block in blocks)
        dtype = np.float32 if len(blocks[0]) * width > SINGLE_PRECISION_CELLS else np.float64
        if scaling == "none":
            return cls(np.zeros(width), np.ones(width), dtype)
        centres, factors = zip(*map(_standardise, blocks), strict=True)
        if scaling == "range":
            spans = (np.ptp(block, axis=0) for block in blocks)
            pairs = zip(factors, spans, strict=True)
            factors = tuple(1 / np.where(each > 0, span, np.inf) for each, span in pairs)
        if scaling == "balanced":
            varied = np.array([np.count_nonzero(each) for each in factors])
            share = varied.sum() / max(np.count_nonzero(varied), 1)
            weights = np.sqrt(share / np.maximum(varied, 1))
            factors = tuple(each * weight for each, weight in zip(factors, weights, strict=True))
        return cls(np.concatenate(centres), np.concatenate(factors), dtype)

    def apply(self, blocks: Sequence[NDArray[Any]]) -> NDArray[np.floating]:
        joined: NDArray[np.floating] = np.empty((len(blocks[0]), len(self.centres)), self.dtype)
        for rows in chunks(len(joined)):
            part = np.hstack([block[rows] for block in blocks])
            joined[rows] = (part - self.centres) * self.factors
        return joined


def _standardise(block: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each column's mean and inverse spread, which is 0 where it varies only by rounding."""
    centres = block.mean(axis=0, dtype=np.float64)
    squares = sum(np.square(block[rows] - centres).sum(axis=0) for rows in chunks(len(block)))
    spreads = np.sqrt(squares / len(block))
    return centres, 1 / np.where(spreads > 1e-10 * np.abs(centres), spreads, np.inf)
