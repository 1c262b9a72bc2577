"""The shipped model: SCOPe's class and fold of a single domain, from its encoding."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache

import numpy as np

from foldstore.predictors.esm import WEIGHTS
from foldstore.predictors.esm.encoder import Encoding
from foldstore.predictors.esm.fold_model import (
    CLASSES,
    Queries,
    References,
    Space,
    gather_evidence,
    unit,
    unpack,
    weigh,
)

_RUNNERS_UP = 3
_SHORTEST = 20
_LONGEST = 1000


@dataclass(frozen=True)
class Prediction:
    """A domain's class and fold. The fold always lies in the class."""

    class_: str
    class_probability: float
    fold: str
    fold_name: str | None
    fold_probability: float
    runners_up: tuple[tuple[str, float], ...]
    """The next folds, likeliest first, each with its probability."""
    nearest_domain: str
    nearest_sccs: str
    nearest_similarity: float
    """The cosine to the nearest labelled domain, from -1 to 1."""
    note: str | None
    """A reason for caution, such as that the sequence looks like several domains."""


def classify(sequences: Sequence[str], encodings: Sequence[Encoding]) -> list[Prediction]:
    """Predict each sequence from its encoding by `Encoder("150M")`, whatever its neighbours."""
    # One at a time, since a matrix product rounds differently for each number of rows.
    return [_model().predict(*pair) for pair in zip(sequences, encodings, strict=True)]


class _Model:
    def __init__(self) -> None:
        with np.load(WEIGHTS / "classifier.npz") as file:
            self.arrays = dict(file)
        self.space = Space(*(self.arrays[field.name].astype(np.float32) for field in fields(Space)))
        points, self.coefficients = (
            unpack(self.arrays.pop(name), self.arrays[f"{name}_scale"])
            for name in ("points", "coefficients")
        )
        self.references = References(unit(points), self.arrays["sccs"], self.arrays["lengths"])

    def predict(self, sequence: str, encoding: Encoding) -> Prediction:
        references = self.references
        queries = Queries.of([encoding])
        evidence = gather_evidence(queries, self.space, references, self.coefficients)
        verdict = weigh(evidence, self.arrays)
        candidates, chances = evidence.candidates[0], verdict.fold_probabilities[0]
        folds = list(zip(references.folds[candidates].tolist(), chances.tolist(), strict=True))
        fold, probability = folds.pop(verdict.candidate[0])
        return Prediction(
            class_=CLASSES[verdict.class_[0]],
            class_probability=float(verdict.class_probability[0]),
            fold=fold,
            fold_name=str(self.arrays["fold_names"][candidates[verdict.candidate[0]]]) or None,
            fold_probability=probability,
            runners_up=tuple(sorted(folds, key=lambda pair: -pair[1])[:_RUNNERS_UP]),
            nearest_domain=str(self.arrays["names"][evidence.nearest[0]]),
            nearest_sccs=str(references.sccs[evidence.nearest[0]]),
            nearest_similarity=min(float(evidence.similarity[0]), 1.0),
            note=_note(len(sequence), float(verdict.several[0])),
        )


def _note(length: int, several: float) -> str | None:
    if length < _SHORTEST:
        return "too short to be a domain"
    if several > 0.5 or length > _LONGEST:
        return "looks like several domains; give their ranges with --domains"
    return None


_model = cache(_Model)
