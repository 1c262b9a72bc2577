"""The arithmetic of the shipped model, which training/classifier.py fits.

A domain is a point on a sphere. Kernel ridge regression on the centres of SCOPe's families scores
every fold, and a small network turns the evidence for the best folds into probabilities.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldstore.predictors.esm.encoder import Encoding
from foldstore.predictors.esm.outline import outline
from foldstore.tracks import Floats

CLASSES = "abcdefg"
CANDIDATES = 16
Indexes = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Queries:
    """What the model reads from encodings, a row for each."""

    pooled: Floats
    outlines: Floats
    lengths: Floats
    """Their logarithms."""
    certainty: Floats
    """The mean probability of the predicted states, which is low without a real structure."""

    @classmethod
    def of(cls, encodings: Sequence[Encoding]) -> "Queries":
        rows = []
        for encoding in encodings:
            assert encoding.structure, "the model needs the structure head's outputs"
            ss = encoding.structure.ss
            certainty = np.array([ss.p_h, ss.p_e, ss.p_c]).max(axis=0).mean()
            shape = outline(encoding.structure)
            rows.append((encoding.pooled, shape, np.log(len(ss.ss3)), certainty))
        return cls(*(np.array(column, np.float32) for column in zip(*rows, strict=True)))


@dataclass(frozen=True, eq=False)
class Space:
    """The map from queries to points, in which a superfamily's members lie close together."""

    pooled_mean: Floats
    projection: Floats
    outline_mean: Floats
    outline_weight: Floats

    def place(self, queries: Queries) -> tuple[Floats, Floats]:
        """The points, and how far each embedding was from the mean."""
        projected = (queries.pooled - self.pooled_mean) @ self.projection
        shapes = (queries.outlines - self.outline_mean) * self.outline_weight
        return unit(np.hstack([unit(projected), shapes])), np.linalg.norm(projected, axis=1)


@dataclass(frozen=True, eq=False)
class References:
    """The labelled domains, sorted by sccs."""

    points: Floats
    sccs: NDArray[np.str_]
    lengths: Floats

    @cached_property
    def fold_starts(self) -> Indexes:
        return self._starts(2)

    @cached_property
    def family_starts(self) -> Indexes:
        return self._starts(4)

    @cached_property
    def folds(self) -> NDArray[np.str_]:
        return np.array([sccs.rsplit(".", 2)[0] for sccs in self.sccs[self.fold_starts].tolist()])

    @cached_property
    def classes(self) -> Floats:
        """Which class each fold lies in, as (folds, classes)."""
        return (self.folds.astype("U1")[:, None] == np.array(list(CLASSES))).astype(np.float32)

    @cached_property
    def family_norms(self) -> Floats:
        """The length of the sum of each family's points."""
        families = np.split(self.points, self.family_starts[1:])
        return np.linalg.norm([points.sum(axis=0) for points in families], axis=1)

    @cached_property
    def fold_lengths(self) -> Floats:
        """The mean and the greatest of the log lengths in each fold."""
        starts = self.fold_starts
        means = np.add.reduceat(self.lengths, starts) / np.diff(starts, append=len(self.sccs))
        return np.array([means, np.maximum.reduceat(self.lengths, starts)], np.float32)

    def kernel(self, similarities: Floats) -> Floats:
        """A Gaussian kernel to each family's centre, from the cosines to its domains."""
        cosines = np.add.reduceat(similarities, self.family_starts, axis=1) / self.family_norms
        return np.exp(2 * (cosines - 1))

    def _starts(self, depth: int) -> Indexes:
        levels = [sccs.rsplit(".", 4 - depth)[0] for sccs in self.sccs.tolist()]
        return np.sort(np.unique(levels, return_index=True)[1])


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each query, its candidate folds, best first, and what speaks for each outcome."""

    candidates: Indexes
    classes: Indexes
    """The class of each outcome: the candidates, then "another fold" of each class."""
    features: Floats
    nearest: Indexes
    similarity: Floats


def gather_evidence(
    queries: Queries, space: Space, references: References, coefficients: Floats
) -> Evidence:
    points, distances = space.place(queries)
    similarities = points @ references.points.T
    scores = references.kernel(similarities) @ coefficients
    closest = np.maximum.reduceat(similarities, references.fold_starts, axis=1)
    class_scores = scores @ references.classes
    fold_class = references.classes.argmax(axis=1)

    # Each class has a candidate, so that whichever class wins has a fold to name.
    rows = np.arange(len(points))[:, None]
    ranked = scores.copy()
    for members in map(np.flatnonzero, references.classes.T):
        ranked[rows[:, 0], members[scores[:, members].argmax(axis=1)]] = np.inf
    chosen = np.argpartition(-ranked, CANDIDATES)[:, :CANDIDATES]
    chosen = chosen[rows, np.argsort(-scores[rows, chosen])]
    classes = np.hstack([fold_class[chosen], np.tile(np.arange(len(CLASSES)), (len(points), 1))])

    # Nothing here tells which fold a candidate is: the network would learn the held-out folds.
    score, near = scores[rows, chosen], closest[rows, chosen]
    best, nearest = score[:, :1], closest.max(axis=1, keepdims=True)
    length = queries.lengths[:, None]
    of_fold = [np.ones_like(score), score, score - best, near, near - nearest]
    of_fold += list(length - references.fold_lengths[:, chosen])
    class_score = class_scores[rows, classes]
    shared = [class_score, class_score - class_scores.max(axis=1, keepdims=True), best, nearest]
    shared += [score[:, 1:2], length, queries.certainty[:, None], np.log(distances)[:, None]]
    columns = [np.pad(column, ((0, 0), (0, len(CLASSES)))) for column in of_fold] + shared
    features = np.stack(np.broadcast_arrays(*columns), axis=2, dtype=np.float32)
    return Evidence(chosen, classes, features, similarities.argmax(axis=1), nearest[:, 0])


@dataclass(frozen=True, eq=False)
class Verdict:
    """For each query, indexes into its candidates and into CLASSES, and probabilities."""

    candidate: Indexes
    class_: Indexes
    fold_probabilities: Floats
    class_probability: Floats
    several: Floats
    """The probability that the query is several domains."""


def weigh(evidence: Evidence, network: Mapping[str, NDArray[Any]]) -> Verdict:
    """Share probability between the outcomes and one more: that the query is no protein at all."""
    hidden = np.tanh(evidence.features @ network["hidden_weight"] + network["hidden_bias"])
    outputs = hidden @ network["output_weight"] + network["output_bias"]
    odds = np.exp(outputs[..., 0].astype(np.float64))
    chances = (odds / (1 + odds.sum(axis=1, keepdims=True))).astype(np.float32)
    by_class = np.einsum("qo,qoc->qc", chances, np.eye(len(CLASSES))[evidence.classes])
    class_ = by_class.argmax(axis=1)
    allowed = np.where(evidence.classes == class_[:, None], chances, -1)[:, :CANDIDATES]
    several = 1 / (1 + np.exp(-outputs[:, 0, 1]))
    return Verdict(
        allowed.argmax(axis=1), class_, chances[:, :CANDIDATES], by_class.max(axis=1), several
    )


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def unpack(codes: NDArray[np.int8], scale: Floats) -> Floats:
    """Read bytes that hold signed square roots, which keeps small values exact enough."""
    values = codes.astype(np.float32)
    values *= np.abs(codes)
    values *= scale
    return values
