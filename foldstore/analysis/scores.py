"""How good a list of predictions is."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

POSITIVE_WORDS = ("1", "1.0", "yes", "y", "true", "positive", "pos", "+")


@dataclass(frozen=True, eq=False)
class Scores:
    """Predictions beside the truth. Those of several repeats are laid end to end."""

    truth: NDArray[Any]
    predicted: NDArray[Any]
    probability: NDArray[np.float64]
    """Of the predicted label. NaN for a number."""
    repeats: int

    metrics: ClassVar[tuple[str, ...]] = ()

    @property
    def n(self) -> int:
        """The number of proteins, on average over the repeats."""
        return round(len(self.truth) / self.repeats)

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(
            self,
            truth=self.truth[rows],
            predicted=self.predicted[rows],
            probability=self.probability[rows],
        )

    def metric(self, name: str) -> float:
        """A metric by name, NaN where it is not defined."""
        return float(getattr(self, name)) if len(self.truth) else np.nan

    def summary(self) -> dict[str, float]:
        return {name: self.metric(name) for name in self.metrics}


@dataclass(frozen=True, eq=False)
class NumberScores(Scores):
    metrics = ("rmse", "mae", "r2", "spearman")

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean((self.predicted - self.truth) ** 2)))

    @property
    def mae(self) -> float:
        return float(np.mean(np.abs(self.predicted - self.truth)))

    @property
    def r2(self) -> float:
        return 1 - float(_ratio(self.rmse**2, self.truth.var()))

    @property
    def spearman(self) -> float:
        ranks = (pd.Series(each).rank().to_numpy() for each in (self.truth, self.predicted))
        first, second = (each - each.mean() for each in ranks)
        return float(_ratio(first @ second, np.sqrt((first @ first) * (second @ second))))


@dataclass(frozen=True, eq=False)
class ClassScores(Scores):
    """`truth` and `predicted` are indices into `labels`."""

    labels: tuple[str, ...]

    metrics: ClassVar[tuple[str, ...]] = ("accuracy", "balanced_accuracy", "mcc")

    @property
    def accuracy(self) -> float:
        return float(_ratio((self.truth == self.predicted).sum(), len(self.truth)))

    @property
    def balanced_accuracy(self) -> float:
        """The mean sensitivity of the labels that were tested."""
        right, actual, _ = self._counts
        return float(_ratio(np.nansum(_ratio(right, actual)), np.count_nonzero(actual)))

    @property
    def mcc(self) -> float:
        """Matthews' correlation over all labels (Gorodkin), 0 where one side is constant."""
        right, actual, called = self._counts
        total = actual.sum()
        spread = np.sqrt((total**2 - actual @ actual) * (total**2 - called @ called))
        return float(np.nan_to_num(_ratio(right.sum() * total - actual @ called, spread)))

    @property
    def per_class(self) -> pd.DataFrame:
        """Each label against the rest."""
        right, actual, called = self._counts
        total = actual.sum()
        spread = np.sqrt(actual * called * (total - actual) * (total - called))
        columns = {
            "n": (actual / self.repeats).round().astype(int),
            "sensitivity": _ratio(right, actual),
            "specificity": 1 - _ratio(called - right, total - actual),
            "precision": _ratio(right, called),
            "mcc": np.nan_to_num(_ratio(right * total - actual * called, spread)),
        }
        return pd.DataFrame(columns, index=pd.Index(self.labels, name="label"))[actual > 0]

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts with a row per true label and a column per predicted one, over all repeats."""
        size = len(self.labels)
        counts = np.bincount(self.truth * size + self.predicted, minlength=size**2)
        return pd.DataFrame(
            counts.reshape(size, size),
            index=pd.Index(self.labels, name="true"),
            columns=pd.Index(self.labels, name="predicted"),
        )

    @cached_property
    def _counts(self) -> NDArray[np.float64]:
        """For each label, how often it was rightly predicted, true, and predicted."""
        sides = self.truth[self.truth == self.predicted], self.truth, self.predicted
        return np.array([np.bincount(side, minlength=len(self.labels)) for side in sides], float)


@dataclass(frozen=True, eq=False)
class BinaryScores(ClassScores):
    positive: int

    metrics = (*ClassScores.metrics, "roc_auc", "pr_auc")

    @property
    def roc_auc(self) -> float:
        found, wrong = self._curve
        area = np.trapezoid(np.append(0, found), np.append(0, wrong))
        return float(_ratio(area, found[-1] * wrong[-1]))

    @property
    def pr_auc(self) -> float:
        """Average precision."""
        found, wrong = self._curve
        return float(_ratio(np.diff(found, prepend=0) @ (found / (found + wrong)), found[-1]))

    @cached_property
    def _curve(self) -> NDArray[np.float64]:
        """The true and the false positives at each threshold, from the strictest down."""
        chance = np.where(self.predicted == self.positive, self.probability, 1 - self.probability)
        steps = np.unique(-chance, return_inverse=True)[1]
        positives = self.truth == self.positive
        return np.cumsum([np.bincount(steps, positives), np.bincount(steps, ~positives)], axis=1)


def score(
    known: NDArray[Any],
    truth: NDArray[Any],
    predicted: NDArray[Any],
    probability: NDArray[Any],
    repeats: int = 1,
) -> Scores:
    """The scores that suit a target, whose values for all the proteins of a run are `known`."""
    if known.dtype.kind == "f":
        return NumberScores(truth, predicted, probability, repeats)
    labels = pd.Index(in_natural_order(known))
    codes = labels.get_indexer(truth), labels.get_indexer(predicted)
    if len(labels) != 2:
        return ClassScores(*codes, probability, repeats, tuple(labels))
    positive = min(
        (1, 0), key=lambda i: (labels[i].lower() not in POSITIVE_WORDS, (known == labels[i]).sum())
    )
    return BinaryScores(*codes, probability, repeats, tuple(labels), positive)


def in_natural_order(labels: NDArray[Any]) -> list[str]:
    """The distinct labels, with c.2 before c.10."""

    def key(label: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), label), label

    return sorted(set(labels.tolist()), key=key)


def _ratio(above: Any, below: Any) -> Any:
    return np.divide(above, np.where(below == 0, np.nan, below))
