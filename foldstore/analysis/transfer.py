"""Kernel ridge on ESM-2's embedding, in a space that was learned from SCOPe's classes and folds."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from foldstore.analysis.estimators import Answer
from foldstore.analysis.kernels import total_variance
from foldstore.analysis.ridge import KernelRidge, ridge
from foldstore.analysis.scaling import Scaler
from foldstore.analysis.tuning import Examples, Tuned
from foldstore.errors import UsageError
from foldstore.predictors.esm.overlap import overlaps
from foldstore.text import count

ARRAYS = Path(__file__).with_name("transfer.npz")
"""The projection and a sketch of the domains behind it, which training/best.py makes."""

VOTER = "neighbours:k=1"

# Chosen on SCOPe. Weights are relative to the spread of the projected embedding.
CLASS_WEIGHT = 0.6
JOINED_WEIGHT = 0.5
ALPHA = 0.2
GAMMA = 0.6
VOTE_FLOOR = 1.6
VOTE_WEIGHT = 1.2

_EMBEDDING = re.compile(r"esm2(@\d+|_v\d+|:model=150m)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Projection:
    centre: NDArray[np.float32]
    axes: NDArray[np.float32]
    """To coordinates in which the domains of one fold vary about equally in all directions."""
    classes: NDArray[np.float32]
    """To a score for each of SCOPe's classes, with a total variance of 1."""

    def apply(self, embeddings: NDArray[Any]) -> NDArray[np.float64]:
        centred = embeddings - self.centre.astype(np.float64)
        coordinates = centred @ self.axes
        coordinates /= np.linalg.norm(coordinates, axis=1, keepdims=True)
        return np.hstack([coordinates, CLASS_WEIGHT * (centred @ self.classes)])


@cache
def shipped_projection() -> Projection:
    with np.load(ARRAYS) as arrays:
        return Projection(
            *(arrays[name].astype(np.float32) for name in ("centre", "axes", "classes"))
        )


def find_embedding(names: Iterable[str]) -> str:
    for name in filter(_EMBEDDING.fullmatch, names):
        return name
    raise UsageError("the model transfer reads the set esm2; add it to --features")


@dataclass(frozen=True, eq=False)
class Space:
    """The map from a run's columns to the kernel's: the projected embedding, and the other sets."""

    projection: Projection
    embedding: slice
    joined: Sequence[slice]
    scaler: Scaler | None

    @classmethod
    def fit(cls, projection: Projection, values: NDArray[Any], sets: Mapping[str, slice]) -> Self:
        embedding = sets[find_embedding(sets)]
        joined = [part for name, part in sets.items() if part != embedding and name != VOTER]
        scaler = Scaler.fit([values[:, part] for part in joined], "balanced") if joined else None
        return cls(projection, embedding, joined, scaler)

    def apply(self, values: NDArray[Any]) -> NDArray[np.float64]:
        projected = self.projection.apply(values[:, self.embedding])
        if self.scaler is None:
            return projected
        joined = self.scaler.apply([values[:, part] for part in self.joined])
        varied = int(np.count_nonzero(self.scaler.factors)) or 1
        return np.hstack([projected, joined * (JOINED_WEIGHT / varied**0.5)])


@dataclass(eq=False)
class Transfer:
    """Kernel ridge in a `Space`. A significant best hit adds to the score of its label."""

    space: Space
    ridge: KernelRidge
    hit: slice | None

    voters = (VOTER,)

    def fit(self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]) -> Self:
        self.ridge = copy(self.ridge).fit(self.space.apply(values), targets, weights)
        return self

    def answer(self, values: NDArray[Any]) -> Answer:
        return self.ridge.answer(self.space.apply(values), self._votes(values))

    def jackknife(
        self, values: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any]
    ) -> Answer:
        return self.ridge.jackknife(self.space.apply(values), targets, weights, self._votes(values))

    def _votes(self, values: NDArray[Any]) -> NDArray[np.float64] | float:
        if self.hit is None:
            return 0.0
        return VOTE_WEIGHT * np.maximum(values[:, self.hit] - VOTE_FLOOR, 0)


def transfer(
    examples: Examples,
    alpha: float = ALPHA,
    gamma: float = 0.0,
    sharpness: float = 0.0,
    landmarks: int = 0,
) -> Tuned:
    """Only the probabilities are tuned. The other parameters were chosen on SCOPe."""
    return tune_transfer(shipped_projection(), examples, alpha, gamma, sharpness, landmarks)


def tune_transfer(
    projection: Projection, examples: Examples, alpha: float, gamma: float, *others: Any
) -> Tuned:
    space = Space.fit(projection, examples.values, examples.sets)
    values = space.apply(examples.values)
    gamma = gamma or GAMMA / total_variance(values)
    tuned = ridge(replace(examples, values=values), alpha, gamma, *others)
    model = Transfer(space, cast(KernelRidge, tuned.estimator), examples.sets.get(VOTER))
    return Tuned(model, tuned.chosen)


def disclose(sequences: Sequence[str]) -> list[str]:
    notes = [
        "The model transfer uses a projection and class scores that were learned from the labels "
        "of SCOPe 2.08, less the six benchmarks' proteins, their homologs by alignment and their "
        "families. Other families of the same superfamilies and folds were not left out."
    ]
    if seen := int(overlaps(sequences, ARRAYS).sum()):
        notes.append(
            f"Near copies of the domains that it learned from: {seen:,} of "
            f"{count(len(sequences), 'protein')}. Their class and fold come out too easily; "
            "--model ridge has seen no labels."
        )
    return notes
