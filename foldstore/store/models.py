"""Writing and reading trained models, their predictions, and the inputs that they keep."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from foldstore.errors import FoldstoreError, unknown_name
from foldstore.store.connection import Connection
from foldstore.store.pins import pin, unpin
from foldstore.store.rows import Ids, among, fetch_arrow, fetch_value, insert, insert_rows
from foldstore.store.versions import FeatureVersion, find_version, latest_version

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class StoredModel:
    """A model as plain data. Its labels are floats in a regression, else text."""

    name: str
    record: Mapping[str, Any]
    rows: "pd.DataFrame"
    created: datetime


class Answer(NamedTuple):
    protein_id: int
    basis: str
    cells: Mapping[str, Any]


def find_model(db: Connection, name: str) -> str | None:
    """The stored name of a model, in any letter case."""
    query = "select model from _store.models where lower(model) = lower(?)"
    return fetch_value(db, query, [name.strip()])


def require_model(db: Connection, name: str) -> str:
    if found := find_model(db, name):
        return found
    known = [each for (each,) in db.execute("select model from _store.models").fetchall()]
    raise FoldstoreError(unknown_name("model", name, known) + "; `foldstore train` makes one")


def write_model(db: Connection, model: StoredModel) -> None:
    """Add a model, and pin what it was trained on."""
    record, rows = model.record, model.rows
    dataset = record["origin"]["dataset"]
    task = "regression" if rows["label"].dtype.kind == "f" else "classification"
    db.execute(
        "insert into _store.models values (?, ?, ?, ?, ?)",
        [model.name, model.created, dataset, task, json.dumps(record)],
    )
    kept = rows[["protein_id", "label", "group"]].reset_index(names="row").assign(model=model.name)
    insert(db, "_store.model_rows", dict(kept.items()))
    versions = [find_version(db, view) for view in record["versions"].values()]
    for version in versions:
        versions += [find_version(db, view) for view in version.definition.reads]
    pin(db, f"model {model.name}", [dataset], versions)


def read_stored_model(db: Connection, name: str) -> StoredModel:
    name = require_model(db, name)
    query = "select created, task, record from _store.models where model = ?"
    [(created, task, record)] = db.execute(query, [name]).fetchall()
    query = f"""
        select dataset, protein_id, name, null::varchar as split,
            label::{"double" if task == "regression" else "varchar"} as label,
            "group", null::varchar as given_fold
        from _store.model_rows join _store.models using (model)
        join _store.proteins using (protein_id) where model = ? order by "row" """
    rows = fetch_arrow(db, query, [name]).to_pandas()
    return StoredModel(name, json.loads(record), rows, created)


def delete_model(db: Connection, name: str) -> None:
    """Remove a model with its predictions, and release what it has pinned."""
    for table in ("models", "model_rows", "predictions"):
        db.execute(f"delete from _store.{table} where model = ?", [name])
    db.execute("delete from _store.kept_inputs where holder = ?", [f"model {name}"])
    unpin(db, f"model {name}")


def read_answers(
    db: Connection, dataset: str, model: str, protein_ids: Ids
) -> dict[tuple[int, str], dict[str, Any]]:
    """The saved predictions of these proteins, by protein and basis."""
    with among(db, protein_ids) as wanted:
        query = f"""select protein_id, basis, answer from _store.predictions
            where {wanted} and dataset = ? and model = ?"""
        rows = db.execute(query, [dataset, model]).fetchall()
    return {(protein_id, basis): json.loads(answer) for protein_id, basis, answer in rows}


def write_answers(db: Connection, dataset: str, model: str, answers: Sequence[Answer]) -> None:
    """Save predictions, in the place of earlier ones."""
    with among(db, [each.protein_id for each in answers]) as wanted:
        query = f"delete from _store.predictions where dataset = ? and model = ? and {wanted}"
        db.execute(query, [dataset, model])
    now = datetime.now()
    insert_rows(
        db,
        "_store.predictions",
        ("dataset", "model", "protein_id", "basis", "created", "answer"),
        [(dataset, model, id, basis, now, json.dumps(cells)) for id, basis, cells in answers],
    )


def write_kept_inputs(db: Connection, holder: str, inputs: Mapping[str, bytes]) -> None:
    rows = [(holder, *each) for each in inputs.items()]
    insert_rows(db, "_store.kept_inputs", ("holder", "name", "parquet"), rows)


def read_kept_inputs(db: Connection, holder: str) -> dict[str, bytes]:
    query = "select name, parquet from _store.kept_inputs where holder = ?"
    return dict(db.execute(query, [holder]).fetchall())


def has_its_inputs(db: Connection, version: FeatureVersion, protein_ids: Ids) -> bool:
    """Whether these proteins' tracks are still those that the version was computed from."""
    latest = latest_version(db, version.variant)
    if not latest or latest.storage != version.storage:
        return False
    with among(db, protein_ids) as wanted:
        return not fetch_value(db, f"select count(until) from {version.rows} and {wanted}")
