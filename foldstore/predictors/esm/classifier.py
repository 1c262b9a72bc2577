"""The shipped model: SCOPe's class and fold of a single domain, from its encoding."""

from collections.abc import Sequence
from dataclasses import dataclass

from foldstore.errors import FoldstoreError
from foldstore.predictors.esm.encoder import Encoding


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
    raise FoldstoreError("the shipped model's weights are missing; install foldstore again")
