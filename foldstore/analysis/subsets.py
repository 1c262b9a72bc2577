"""Making a dataset from another: by a condition, a ceiling on identity and a least label size."""

import shlex
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldstore.analysis.homology import homology_groups
from foldstore.analysis.redundancy import thin_out
from foldstore.analysis.splitter import check_fraction, grouped_holdout
from foldstore.analysis.targets import LEVELS, NO_NUMBER, clean_text, parse_target, unify_case
from foldstore.errors import FoldstoreError, UsageError, unknown_name
from foldstore.pipeline.hits import hits_among, links_among
from foldstore.predictors.hits import Hits
from foldstore.store import Connection, Store, datasets
from foldstore.store.datasets import SourceChoice
from foldstore.store.subsets import Dropped, meeting, read_description, write_subset
from foldstore.text import count, printable, some

_OWN_COLUMNS = ("protein_id", "name", "length", "split", *LEVELS, "sequence")


@dataclass(frozen=True, repr=False)
class Subset:
    """An account of a new dataset. The view `dropped` has a row for each protein left out."""

    name: str
    parent: str
    kept: int
    dropped: dict[str, int]
    """How many proteins were left out, by the reason."""
    splits: dict[str, int]
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        total = count(self.kept + sum(self.dropped.values()), "protein")
        lines = [f"{self.name}: kept {self.kept:,} of the {total} of {self.parent}"]
        lines += [f"  dropped {number:,}: {reason}" for reason, number in self.dropped.items()]
        lines += [f"  {split}: {number:,}" for split, number in self.splits.items()]
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])


def create_dataset(
    store: Store,
    name: str,
    parent: str | None,
    *,
    where: str | None = None,
    max_identity: float | None = None,
    min_per_label: int | None = None,
    target: str | None = None,
    test_fraction: float | None = None,
    seed: int = 0,
    source: SourceChoice = None,
    workers: int | None = None,
) -> Subset:
    """Apply the condition, the ceiling (a percentage), the least size and the split, in turn."""
    name = datasets.check_name("dataset", name)
    _check_limits(max_identity, min_per_label, test_fraction)
    options = {
        "where": where,
        "max-identity": None if max_identity is None else f"{max_identity:g}",
        "min-per-label": min_per_label,
        "target": target,
        "test-fraction": test_fraction,
        "seed": seed or None,
    }
    with store.reading() as db:
        parent = datasets.find_dataset(db, parent)
        recipe = _recipe({"from": parent, **options})
        _is_made(db, name, recipe)
        sources = datasets.choose_sources(db, parent, source)
        table = datasets.members_with_attributes(db, parent, sources.get("labels"), sequences=True)
    draft = _Draft(store, parent, table.to_pandas(), workers)
    column = draft.find_target(target)
    if where is not None:
        draft.keep_where(where)
    if target is not None or min_per_label is not None:
        draft.keep_labelled(column)
    if max_identity is not None:
        draft.keep_unlike(max_identity, column)
    if min_per_label is not None:
        draft.keep_common(column, min_per_label)
    if test_fraction is not None:
        draft.split(column, test_fraction, seed)
    members = _places(draft.rows)
    with store.writing() as db:
        if not _is_made(db, name, recipe, members):
            write_subset(db, name, parent, recipe, members, sources, draft.dropped)
    reasons = dict(Counter(each.reason for each in draft.dropped))
    splits = dict(sorted(Counter(split for _, split in members if split).items(), reverse=True))
    return Subset(name, parent, len(dict(members)), reasons, splits, tuple(draft.notes))


def _check_limits(identity: float | None, least: int | None, fraction: float | None) -> None:
    if identity is not None and not 1 < identity <= 100:
        raise UsageError(
            f"--max-identity is a percentage above 1 and up to 100, such as 40, not {identity:g}"
        )
    if least is not None and least < 1:
        raise UsageError(f"--min-per-label must be 1 or more, not {least}")
    if fraction is not None:
        check_fraction(fraction)


def _recipe(options: dict[str, Any]) -> str:
    given = {name: value for name, value in options.items() if value is not None}
    return " ".join(f"--{name} {shlex.quote(str(value))}" for name, value in given.items())


def _places(members: pd.DataFrame) -> list[tuple[int, str | None]]:
    splits = members["split"].to_numpy(object, na_value=None)
    return list(zip(members["protein_id"].tolist(), splits, strict=True))


def _is_made(db: Connection, name: str, recipe: str, members: list | None = None) -> bool:
    """Whether this very dataset is in the store already. Another of its name is an error."""
    if name.casefold() not in map(str.casefold, datasets.dataset_names(db)):
        return False
    name = datasets.find_dataset(db, name)
    if read_description(db, name) == recipe and (
        members is None or members == _places(datasets.member_table(db, name).to_pandas())
    ):
        return True
    raise FoldstoreError(
        f"another dataset is already named {name}; choose a new name, or see `foldstore remove`"
    )


class _Draft:
    """The members that are still in, and why the others are out."""

    def __init__(self, store: Store, parent: str, rows: pd.DataFrame, workers: int | None) -> None:
        self.store, self.parent, self.rows, self.workers = store, parent, rows, workers
        self.dropped: list[Dropped] = []
        self.notes: list[str] = []
        if rows.empty:
            raise FoldstoreError(f"dataset {parent} has no proteins")

    def find_target(self, target: str | None) -> str:
        """The column of labels: the one that is named, else the class, else the fold."""
        names = [name for name in self.rows if name in LEVELS or name not in _OWN_COLUMNS]
        if target is None:
            return next((name for name in LEVELS if self.rows[name].notna().any()), "class")
        for name in names:
            if name.casefold() == target.strip().casefold():
                return name
        raise FoldstoreError(unknown_name(f"target of {self.parent}", target, names))

    def keep_where(self, condition: str) -> None:
        typed = {name: _typed(name, values) for name, values in self.rows.items()}
        holds = meeting(self.store, pa.table(typed), condition)
        self._keep(holds, "condition not met", f"does not meet {condition}")

    def keep_labelled(self, column: str) -> None:
        self._keep(self._labels(column).notna(), "no label", f"has no {column} (see --target)")

    def keep_unlike(self, percent: float, column: str) -> None:
        """Of proteins that are too alike, prefer one with a label, then the longest."""
        self._once_each()
        order = self.rows[["sequence", "name"]].assign(
            unlabelled=self._labels(column).isna(), shortness=-self.rows["length"]
        )
        order = order.sort_values(["unlabelled", "shortness", "sequence", "name"])
        ranked = self.rows.loc[order.index]
        ids, names = ranked["protein_id"].to_numpy(), ranked["name"].tolist()
        found = thin_out(ranked["sequence"].tolist(), percent / 100, lambda at: self._hits(ids[at]))
        for row, (partner, identity) in sorted(found.items()):
            detail = f"{identity:.1%} identical to {names[partner]}"
            self.dropped.append(Dropped(int(ids[row]), "too similar", detail, int(ids[partner])))
        self.rows = self.rows.drop(ranked.index[list(found)])

    def keep_common(self, column: str, least: int) -> None:
        labels = self._labels(column)
        sizes = self.rows["protein_id"].groupby(labels).transform("nunique")
        details = f"{column} " + labels + " has only " + sizes.astype(str) + f" of {least} needed"
        self._keep(sizes >= least, "label too rare", details)
        self.notes.append(f"{column}: {count(labels[sizes >= least].nunique(), 'label')}")

    def split(self, column: str, fraction: float, seed: int) -> None:
        self._once_each()
        ids, sequences = self.rows["protein_id"].to_numpy(), self.rows["sequence"].tolist()
        links = links_among(self.store, ids, self.workers, imported=[self.parent])
        groups = homology_groups(sequences, links, self.rows["family"])
        labels = self._labels(column)
        numbers = _typed(column, self.rows[column]).to_pandas()
        # Whole numbers that many proteins share are labels.
        is_quantity = numbers.dtype.kind == "f" and (
            (numbers % 1 > 0).any() or numbers.nunique() > len(numbers) / 5
        )
        strata = numbers if is_quantity else labels.fillna("")
        tested = grouped_holdout(groups, strata, fraction, seed)
        self.rows = self.rows.assign(split=np.where(tested, "test", "train"))
        lonely = sorted(set(labels[tested].dropna()) ^ set(labels[~tested].dropna()))
        if lonely and not is_quantity:
            self.notes.append(f"{column} on one side only, for want of groups: {some(lonely)}")

    def _labels(self, column: str) -> pd.Series:
        values = parse_target(column, self.rows[column], "classification")
        labels = pd.Series(values, self.rows.index, "str")
        return labels if column in LEVELS else unify_case(labels).astype("str")

    def _hits(self, ids: np.ndarray) -> Hits:
        return hits_among(self.store, ids, self.workers, imported=[self.parent])

    def _once_each(self) -> None:
        """A protein that is in both splits stays in training."""
        by_split = self.rows.sort_values("split", ascending=False, kind="stable")
        self.rows = by_split.drop_duplicates("protein_id").sort_index()

    def _keep(self, chosen: Any, reason: str, details: str | pd.Series) -> None:
        kept = self.rows[chosen]
        gone = self.rows[["protein_id"]].assign(detail=details).drop_duplicates("protein_id")
        gone = gone[~gone["protein_id"].isin(kept["protein_id"])]
        self.dropped += [Dropped(id, reason, why) for id, why in gone.itertuples(index=False)]
        if kept.empty:
            raise FoldstoreError(
                f"no protein of {self.parent} would be left ({reason}); "
                f"{self.rows['name'].iloc[0]}, for one: {printable(gone['detail'].iloc[0])}"
            )
        self.rows = kept


def _typed(name: str, values: pd.Series) -> pa.Array:
    """An attribute is stored as text. If it holds only numbers, it is compared as numbers."""
    if name not in _OWN_COLUMNS:
        # Numbers that can be read in two ways, such as 1,500, stay text.
        with suppress(UsageError):
            numbers = parse_target(name, values, "regression")
            words = clean_text(values)[np.isnan(numbers)].dropna()
            if words.str.lower().isin(NO_NUMBER).all() and not np.isnan(numbers).all():
                return pa.array(numbers, from_pandas=True)
    return pa.array(values, from_pandas=True)
