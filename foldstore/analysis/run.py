"""A run: its predictions, and all that is needed to judge and to repeat them."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldstore.analysis import display
from foldstore.analysis.folds import TRAIN
from foldstore.analysis.scores import BinaryScores, ClassScores, Scores, in_natural_order, score
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Origin
from foldstore.errors import UsageError
from foldstore.files import replacing
from foldstore.text import as_text, count, some

LARGEST_CONFUSION = 100
"""With more labels than this, `to_dict` leaves the confusion matrix out."""


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The attributes of `scores`, such as `accuracy`, `per_class` or `rmse`, are also its own."""

    origin: Origin
    settings: Settings
    features: tuple[str, ...]
    versions: Mapping[str, str]
    """For each stored set, the view that pins its values."""
    rows: pd.DataFrame
    """dataset, protein_id, name, split, label, group and given_fold."""
    answers: pd.DataFrame
    """repeat, fold, row, predicted, probability and copy."""
    chosen: Sequence[Mapping[str, float]]
    """The tuned parameters of each fold."""
    libraries: Mapping[str, str]
    run_id: int | None = None
    created: datetime | None = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or hasattr(Run, name) or not hasattr(self.scores, name):
            raise AttributeError(f"this run has no {name}")
        return getattr(self.scores, name)

    def __repr__(self) -> str:
        return display.as_text(display.describe_run(self))

    def _repr_html_(self) -> str:
        return display.as_html(display.describe_run(self))

    @property
    def numeric(self) -> bool:
        return self.rows["label"].dtype.kind == "f"

    @property
    def task(self) -> str:
        return "regression" if self.numeric else "classification"

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row per test protein and repeat. `copy` tells of its nearest in the training side."""
        known = self.rows[["dataset", "protein_id", "name", "group", "label"]]
        joined = self.answers.join(known, on="row")
        return joined[["repeat", "fold", "row", *known, "predicted", "probability", "copy"]]

    @cached_property
    def folds(self) -> NDArray[np.int64]:
        """For each repeat and row, the fold from 0, or -1 if the row is never tested."""
        folds = np.full((self.settings.repeats, len(self.rows)), TRAIN)
        folds[self.answers["repeat"] - 1, self.answers["row"]] = self.answers["fold"] - 1
        return folds

    @property
    def fold_table(self) -> pd.DataFrame:
        """Each protein's group and fold, as a table that `load` reads back as attributes."""
        table = {"id": self.rows["name"], "cv_group": pd.factorize(self.rows["group"])[0] + 1}
        for repeat, folds in enumerate(self.folds):
            if self.settings.cv == "split":
                table["split"] = np.where(folds == TRAIN, "train", "test")
            else:
                table[f"cv_fold_{repeat + 1}" if len(self.folds) > 1 else "cv_fold"] = folds + 1
        return pd.DataFrame(table)

    def export_folds(self, path: str | os.PathLike[str]) -> None:
        """Write `fold_table` as CSV or TSV."""
        separator = check_folds_file(path)
        with replacing(path) as draft:
            self.fold_table.map(as_text).to_csv(draft, sep=separator, index=False)

    @cached_property
    def scores(self) -> Scores:
        return self._score(self.answers["predicted"].to_numpy(), self.answers["probability"])

    @cached_property
    def guess(self) -> Any:
        """The commonest label or the mean of the proteins that are trained on."""
        labels = self._trained["label"]
        return float(labels.mean()) if self.numeric else labels.mode()[0]

    @cached_property
    def baseline(self) -> Scores:
        """The scores of always answering `guess`."""
        size = len(self.answers)
        return self._score(np.full(size, self.guess), np.ones(size))

    @cached_property
    def without_copies(self) -> Scores:
        return self.scores.take((self.answers["copy"] == "").to_numpy())

    @cached_property
    def without_identical(self) -> Scores:
        return self.scores.take((self.answers["copy"] != "identical").to_numpy())

    @property
    def audit(self) -> dict[str, Any]:
        """How many test proteins have a near copy in training, and the scores without them."""
        copies = self.answers["copy"]
        return {
            "near_copies": math.ceil((copies != "").sum() / self.settings.repeats),
            "identical": math.ceil((copies == "identical").sum() / self.settings.repeats),
            "without_near_copies": {"n": self.without_copies.n, **self.without_copies.summary()},
            "without_identical": {
                "n": self.without_identical.n,
                **self.without_identical.summary(),
            },
        }

    @cached_property
    def unlearnable(self) -> list[str]:
        """The labels that no training side has when they are tested."""
        if self.numeric:
            return []
        spread = pd.DataFrame(self.folds.T).groupby(self.rows["label"].to_numpy()).nunique()
        confined = spread.index[(spread == 1).all(axis=1)]
        return in_natural_order(confined.intersection(self.predictions["label"]).to_numpy())

    @property
    def notes(self) -> list[str]:
        """What a reader of the scores should know."""
        notes = display.describe_left_out(self.origin.left_out)
        if self.unlearnable:
            proteins = self.rows["label"].isin(self.unlearnable).sum()
            where = "one group" if self.settings.cv == "grouped" else "one fold"
            notes.append(
                f"{count(len(self.unlearnable), 'label')} cannot be learned, with all proteins in "
                f"{'the test side' if self.settings.cv == 'split' else where}: "
                f"{some(self.unlearnable)}. The scores count {count(proteins, 'such protein')} "
                "as wrong."
            )
        largest = self.rows["group"].value_counts().max()
        if self.settings.cv == "grouped" and largest > len(self.rows) / 3:
            notes.append(f"One group holds {largest:,} of the proteins, so the folds are uneven.")
        if self.settings.cv == "jackknife":
            notes.append("A jackknife scales and tunes once, on all the proteins.")
        elif self.settings.cv != "split" and (self.rows["split"] == "test").any():
            notes.append("The dataset's own train and test split is not used; --cv split uses it.")
        return [*notes, *self.origin.notes]

    def to_dict(self) -> dict[str, Any]:
        """The run as plain values, fit for JSON. A score that is not defined is None."""
        scores, origin = self.scores, self.origin
        result: dict[str, Any] = {"run_id": self.run_id, "n": scores.n, **scores.summary()}
        if isinstance(scores, ClassScores):
            result["per_class"] = scores.per_class.to_dict("index")
            if len(scores.labels) <= LARGEST_CONFUSION:
                result["confusion"] = scores.confusion.to_dict("index")
        if isinstance(scores, BinaryScores):
            result["positive"] = scores.labels[scores.positive]
        result |= {
            "baseline": {"guess": self.guess, **self.baseline.summary()},
            "audit": self.audit,
            "dataset": origin.dataset,
            "test_dataset": origin.test_dataset,
            "target": origin.target,
            "task": self.task,
            "features": self.features,
            "versions": self.versions,
            "sources": origin.sources,
            **self.settings.to_dict(),
            "chosen": self.chosen,
            "groups": self.rows["group"].nunique(),
            "grouped_by": origin.grouped_by,
            "left_out": origin.left_out,
            "unlearnable": self.unlearnable,
            "notes": self.notes,
            "libraries": self.libraries,
        }
        return display.as_json(result)

    @property
    def _trained(self) -> pd.DataFrame:
        return self.rows[self.folds[0] == TRAIN] if self.settings.cv == "split" else self.rows

    def _score(self, predicted: NDArray[Any], probability: Any) -> Scores:
        known = self.rows["label"].to_numpy()
        truth = known[self.answers["row"]]
        return score(known, truth, predicted, np.asarray(probability), self.settings.repeats)


def check_folds_file(path: str | os.PathLike[str]) -> str:
    """The separator for a table of folds with this name."""
    separator = {".csv": ",", ".tsv": "\t"}.get(Path(path).suffix.lower())
    if separator is None:
        raise UsageError(f"folds are written as a .csv or .tsv file, not as {path}")
    return separator
