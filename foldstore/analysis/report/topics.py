"""What a report is about: a target of a dataset, with its runs, proteins and features."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldstore.analysis.evaluation import read_run, run_ids
from foldstore.analysis.evidence import find_run
from foldstore.analysis.learning import find_learned
from foldstore.analysis.members import Roster, read_rows
from foldstore.analysis.parameters import Names, split_names
from foldstore.analysis.ranking import Comparison, rank
from foldstore.analysis.run import Run
from foldstore.analysis.targets import LEVELS
from foldstore.errors import FoldstoreError, UsageError
from foldstore.pipeline.materialize import materialize
from foldstore.store import Store
from foldstore.store.datasets import choose_sources, find_dataset, read_members
from foldstore.store.matrices import read_matrix
from foldstore.store.tracks import read_batch
from foldstore.store.versions import FeatureVersion, find_version

MOST_RANKED = 30
"""Of the runs on one set of folds. The earlier ones are left out."""
MOST_CELLS = 20_000_000
"""Of proteins times columns. Beyond it, features are plotted for a random sample of proteins."""


@dataclass(frozen=True, eq=False)
class Topic:
    dataset: str
    target: str | None
    rows: pd.DataFrame
    """protein_id, name, sequence, split and, if there is a target, label."""
    boards: Sequence[Comparison]
    """A ranking for each set of folds, with that of the latest run first."""
    omitted: int
    """The runs that no board had room for."""
    versions: Sequence[FeatureVersion]
    values: Sequence[pd.DataFrame]
    """For each version, the values of the plotted proteins, indexed as `rows`."""
    left_out: Mapping[str, Sequence[str]]
    """For each reason, the members that are not in `rows`."""

    @property
    def runs(self) -> list[Run]:
        return [run for board in self.boards for run in board.runs]

    @property
    def numeric(self) -> bool:
        return self.target is not None and self.rows["label"].dtype.kind == "f"


def find_topics(
    store: Store,
    chosen: Sequence[int | str | Run],
    dataset: str | None,
    target: str | None,
    features: Names,
) -> Iterator[Topic]:
    """A topic for each dataset and target of the runs, or else one for the dataset alone."""
    if chosen and dataset is not None:
        raise UsageError("report on runs or on --dataset, but not on both at once")
    named = [run for each in chosen for run in ([each] if isinstance(each, Run) else _split(each))]
    runs = list({run.run_id: run for run in (find_run(store, each) for each in named)}.values())
    if not chosen:
        if dataset is None and run_ids(store):
            dataset = read_run(store, "last").origin.dataset
        with store.reading() as db:
            dataset = find_dataset(db, dataset)
        runs = [read_run(store, run_id) for run_id in run_ids(store, dataset)]
    subjects = defaultdict(list)
    for run in sorted(runs, key=lambda run: -(run.run_id or 0)):
        if target is None or run.origin.target.casefold() == target.strip().casefold():
            subjects[run.origin.dataset, run.origin.target, run.numeric].append(run)
    for each in subjects.values():
        yield _of_runs(store, each, features)
    if not subjects:
        if dataset is None:
            raise FoldstoreError(f"none of these runs has the target {target}")
        yield _of_dataset(store, dataset, target, features)


def _split(name: int | str) -> list[str]:
    return split_names(str(name))


def _of_runs(store: Store, runs: Sequence[Run], features: Names) -> Topic:
    peers = defaultdict(list)
    for run in runs:
        shared = run.predictions[["protein_id", "label", "repeat", "fold"]]
        peers[pd.util.hash_pandas_object(shared).to_numpy().tobytes()].append(run)
    boards = [rank(each[:MOST_RANKED][::-1], seed=each[0].settings.seed) for each in peers.values()]
    lead = boards[0].runs[0]
    with store.reading() as db:
        rows = lead.rows.assign(sequence=read_batch(db, lead.rows["protein_id"]).sequences)
        versions = [find_version(db, view) for view in lead.versions.values()]
    dataset, omitted = lead.origin.dataset, len(runs) - sum(len(each.runs) for each in boards)
    if features or not versions:
        versions = _materialize(store, dataset, features)
    values = _read_values(store, rows, versions)
    return Topic(
        dataset, lead.origin.target, rows, boards, omitted, versions, values, lead.origin.left_out
    )


def _of_dataset(store: Store, dataset: str, target: str | None, features: Names) -> Topic:
    with store.reading() as db:
        rows = read_members(db, dataset)
        target = target or next((each for each in LEVELS if rows[each].notna().any()), None)
        if target:
            target = target.lower() if target.lower() in LEVELS else target
            rows = read_rows(db, dataset, None, {"label": target})
    if rows.empty:
        raise FoldstoreError(f"the dataset {dataset} has no proteins")
    roster = Roster(rows)
    if target:
        roster.label(target, None, None)
    rows, versions = roster.rows.reset_index(drop=True), _materialize(store, dataset, features)
    values = _read_values(store, rows, versions)
    return Topic(dataset, target, rows, [], 0, versions, values, roster.left_out)


def _materialize(store: Store, dataset: str, features: Names) -> list[FeatureVersion]:
    """The sets that were asked for, or else composition, which is quick for any dataset."""
    if learned := [name for name in split_names(features) if find_learned(name)]:
        raise UsageError(f"{learned[0]} has values only within a fold, so it cannot be plotted")
    with store.reading() as db:
        usual = ["aac", *["ss_content"] * ("ss" in choose_sources(db, dataset))]
    return [each.version for each in materialize(store, dataset, features or usual)]


def _read_values(
    store: Store, rows: pd.DataFrame, versions: Sequence[FeatureVersion]
) -> list[pd.DataFrame]:
    most = max(MOST_CELLS // sum(len(version.columns) for version in versions), 500)
    ids = rows["protein_id"].sample(min(most, len(rows)), random_state=0).sort_index()
    with store.reading() as db:
        matrices = [read_matrix(db, version, ids.to_numpy()).values for version in versions]
    complete = np.all([np.isfinite(each).all(axis=1) for each in matrices], axis=0)
    return [
        pd.DataFrame(matrix[complete], ids.index[complete], list(version.columns))
        for matrix, version in zip(matrices, versions, strict=True)
    ]
