"""Writing and reading runs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from foldstore.errors import FoldstoreError
from foldstore.store.connection import Connection
from foldstore.store.pins import pin
from foldstore.store.rows import advance_counter, fetch_arrow, fetch_ids, insert
from foldstore.store.versions import find_version

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class StoredRun:
    """A run as plain data. Labels and predictions are floats in a regression, else text."""

    record: Mapping[str, Any]
    rows: "pd.DataFrame"
    answers: "pd.DataFrame"
    run_id: int | None = None
    created: datetime | None = None


def write_run(db: Connection, run: StoredRun) -> tuple[int, datetime]:
    """Add a run, pin what it used, and return its number and time."""
    run_id, created = advance_counter(db, "runs"), datetime.now()
    task = "regression" if run.rows["label"].dtype.kind == "f" else "classification"
    db.execute(
        "insert into _store.runs values (?, ?, ?, ?, ?)",
        [run_id, created, run.record["origin"]["dataset"], task, json.dumps(run.record)],
    )
    rows = run.rows.drop(columns="name").reset_index(names="row")
    for table, frame in (("run_rows", rows), ("run_answers", run.answers)):
        insert(db, f"_store.{table}", dict(frame.assign(run_id=run_id).items()))
    views = [*run.record["versions"].values(), *run.record["origin"]["test_versions"].values()]
    versions = [find_version(db, view) for view in views if view]
    pin(db, f"run {run_id}", datasets=list(rows["dataset"].unique()), versions=versions)
    return run_id, created


def read_stored_run(db: Connection, name: int | str) -> StoredRun:
    """The run of this number, or the `last`."""
    known, text = stored_run_ids(db), str(name).strip().lower()
    numbers = {str(each): each for each in known} | ({"last": known[-1]} if known else {})
    if text not in numbers:
        advice = f"give 1 to {known[-1]}, or last" if known else "`foldstore evaluate` makes one"
        raise FoldstoreError(f"there is no run {name!r}; {advice}")
    run_id = numbers[text]
    query = "select created, task, record from _store.runs where run_id = ?"
    [(created, task, record)] = db.execute(query, [run_id]).fetchall()
    kind = "double" if task == "regression" else "varchar"
    rows = f"""
        select dataset, protein_id, name, split, label::{kind} as label, "group", given_fold
        from _store.run_rows join _store.proteins using (protein_id)
        where run_id = ? order by "row" """
    answers = f"""
        select * exclude (run_id) replace (predicted::{kind} as predicted)
        from _store.run_answers where run_id = ? order by "repeat", "row" """
    frames = [fetch_arrow(db, query, [run_id]).to_pandas() for query in (rows, answers)]
    return StoredRun(json.loads(record), frames[0], frames[1], run_id, created)


def stored_run_ids(db: Connection, dataset: str | None = None) -> list[int]:
    query = "select run_id from _store.runs where dataset = coalesce(?, dataset) order by 1"
    return fetch_ids(db, query, [dataset]).tolist()
