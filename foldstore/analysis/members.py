"""The proteins of a run, with their labels, before any feature is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from foldstore.analysis.targets import LEVELS, clean_text, parse_target, unify_case
from foldstore.errors import FoldstoreError, UsageError, unknown_name
from foldstore.store.connection import Connection
from foldstore.store.datasets import SourceChoice, attribute_names, read_attribute, read_members
from foldstore.text import count, some


@dataclass(eq=False)
class Roster:
    """The rows that are still in a run, and an account of the others."""

    rows: pd.DataFrame
    left_out: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def drop(self, unfit: ArrayLike, reason: str) -> None:
        mask = np.asarray(unfit, bool)
        if mask.any():
            self.left_out.setdefault(reason, []).extend(self.rows["name"][mask])
            self.rows = self.rows[~mask]
        if self.rows.empty:
            causes = (
                f"{len(names):,} {why} ({some(names, 3)})" for why, names in self.left_out.items()
            )
            raise FoldstoreError(f"no protein is left to learn from: {'; '.join(causes)}")

    def merge_splits(self) -> None:
        """Keep one row of a protein that is in both splits."""
        again = self.rows.duplicated("protein_id")
        if again.any():
            names = self.rows["name"][again]
            self.notes.append(f"In both splits, and counted once: {some(names)}.")
            self.rows = self.rows[~again]

    def label(self, target: str, task: str | None, only: Sequence[str] | None) -> None:
        """Parse the column `label`, and keep the rows that have a wanted value."""
        labels = pd.Series(parse_target(target, self.rows["label"], task), self.rows.index)
        numeric = labels.dtype.kind == "f"
        if not numeric and target not in LEVELS:
            given, labels = labels, unify_case(labels)
            if merged := sorted(set(given.dropna()) - set(labels)):
                self.notes.append(f"Read as the same label in another letter case: {some(merged)}.")
        self.rows = self.rows.assign(label=labels)
        self.drop(labels.isna(), f"with no {'number for ' * numeric}{target}")
        if not only:
            return
        if numeric:
            raise UsageError(f"--labels chooses among labels, and {target} is a number")
        known = set(self.rows["label"])
        for name in only:
            if name not in known:
                raise FoldstoreError(unknown_name(target, name, known))
        self.drop(~self.rows["label"].isin(only), f"with a {target} other than {some(only)}")

    def keys(self, names: Sequence[str]) -> list[pd.Series]:
        """The columns that join rows into groups. A row with no value joins no other."""
        columns = [clean_text(self.rows[f"group {name}"]).str.casefold() for name in names]
        for name, column in zip(names, columns, strict=True):
            if unknown := int(column.isna().sum()):
                self.notes.append(f"With no {name} to be grouped by: {count(unknown, 'protein')}.")
        return columns


def read_rows(
    db: Connection, dataset: str, source: SourceChoice, wanted: dict[str, str]
) -> pd.DataFrame:
    """A dataset's members, and for each key of `wanted` a column of that level or attribute."""
    members = read_members(db, dataset, source)
    if members.empty:
        raise FoldstoreError(f"the dataset {dataset} has no proteins")
    rows = members[["protein_id", "name", "sequence", "split", "family"]]
    columns = {key: _read_column(db, dataset, members, name) for key, name in wanted.items()}
    return rows.assign(dataset=dataset, **columns)


def _read_column(db: Connection, dataset: str, members: pd.DataFrame, name: str) -> pd.Series:
    present = [level for level in (*LEVELS, "split") if members[level].notna().any()]
    if name in present:
        return members[name]
    attributes = attribute_names(db, dataset)
    if name.lower() in map(str.lower, attributes):
        return members["protein_id"].map(read_attribute(db, dataset, name))
    known = [*present, *attributes]
    if name in LEVELS:
        instead = f", or choose from: {some(known, 12)}" if known else ""
        raise FoldstoreError(
            f"no protein of {dataset} has a {name}; load labels or a classification{instead}"
        )
    raise FoldstoreError(unknown_name(f"label or attribute of {dataset}", name, known))
