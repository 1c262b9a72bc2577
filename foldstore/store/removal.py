"""Taking things out of the store, without harm to any version, run or model."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from foldstore.errors import FoldstoreError, UsageError
from foldstore.store.connection import Connection, Store
from foldstore.store.datasets import find_dataset, member_ids
from foldstore.store.hits import forget_sequences
from foldstore.store.models import delete_model, require_model
from foldstore.store.pins import holders
from foldstore.store.rows import Ids, among, fetch_ids
from foldstore.store.tracks import delete_tracks
from foldstore.store.values import held_ids
from foldstore.store.versions import (
    FeatureVersion,
    drop_version,
    find_version,
    latest_versions,
    next_version,
    note_change,
)
from foldstore.text import some
from foldstore.tracks import TRACK_TYPES


def retire_tracks(db: Connection, replaced: Mapping[tuple[str, str], Sequence[int]]) -> None:
    """Start the next version of each table that was computed from a track that was replaced.

    `replaced` gives the proteins for each kind and source. What was derived from them goes too.
    """
    note_change(db)
    changed = {key: list(protein_ids) for key, protein_ids in replaced.items()}
    for (kind, _), protein_ids in replaced.items():
        if kind == "backbone":
            for derived, stale in _without_backbone(db, protein_ids):
                delete_tracks(db, "ss", derived, stale)
                changed.setdefault(("ss", derived), []).extend(stale)
    for version in latest_versions(db):
        inputs = version.variant.sources.items()
        held = held_ids(db, version, [each for key in inputs for each in changed.get(key, ())])
        if len(held):
            next_version(db, version, held, "changed input")


def _without_backbone(db: Connection, protein_ids: Sequence[int]) -> list[tuple[str, list[int]]]:
    """For each source, the proteins whose states were assigned from a backbone that is gone."""
    with among(db, protein_ids) as wanted:
        query = f"""select source, list(protein_id) from (from _store.ss where {wanted})
            anti join (from _store.backbone where {wanted}) using (protein_id, origin)
            where method is not null and origin <> '' group by source"""
        return db.execute(query).fetchall()


def retire_proteins(db: Connection, dataset: str, protein_ids: Sequence[int]) -> None:
    """Start the next version of each table that has one of these former members of a dataset."""
    note_change(db)
    orphans = _orphans(db, protein_ids)
    with among(db, protein_ids) as wanted:
        for table in ("attributes", "predictions"):
            db.execute(f"delete from _store.{table} where dataset = ? and {wanted}", [dataset])
    for version in latest_versions(db):
        if len(held_ids(db, version, protein_ids)):
            next_version(db, version, orphans, "changed sequence")
    if not holders(db, "dataset", dataset):
        _drop_unused(db, orphans)


def remove(store: Store, dataset: str | None, version: str | None, model: str | None) -> None:
    if [dataset, version, model].count(None) != 2:
        raise UsageError("name one thing to remove: a dataset, a model or a version such as aac@1")
    if version is not None and not re.search(r"(@|_v)\d+$", version):
        raise UsageError(f"say which version to remove, as in {version}@1")
    with store.writing() as db:
        if model is not None:
            delete_model(db, require_model(db, model))
        elif version is None:
            _remove_dataset(db, find_dataset(db, dataset))
        else:
            _remove_version(db, find_version(db, version))


def _remove_dataset(db: Connection, dataset: str) -> None:
    """Remove a dataset, and those of its proteins that no other dataset or version has."""
    _refuse_if_pinned(db, "dataset", dataset)
    members = member_ids(db, dataset)
    for table in tables_with(db, "_store", "dataset"):
        db.execute(f"delete from {table} where dataset = ?", [dataset])
    db.execute(
        "delete from _store.labels where source = ? "
        "and source not in (select source from _store.sources where kind = 'labels')",
        [dataset],
    )
    # Proteins that stay for a feature table's sake must not contradict a later load.
    orphans = _orphans(db, members)
    with among(db, orphans) as wanted:
        db.execute(f"delete from _store.labels where {wanted}")
        query = "delete from _store.{} where " + wanted + " returning source"
        gone = {(k, s) for k in TRACK_TYPES for (s,) in db.execute(query.format(k)).fetchall()}
    retire_tracks(db, dict.fromkeys(gone, orphans.tolist()))
    _drop_unused(db, orphans)


def _remove_version(db: Connection, version: FeatureVersion) -> None:
    _refuse_if_pinned(db, "version", version.view)
    readers = [each.view for each in latest_versions(db) if version.view in each.definition.reads]
    if readers:
        raise FoldstoreError(f"version {version.view} cannot be removed: {some(readers)} reads it")
    drop_version(db, version)


def _refuse_if_pinned(db: Connection, kind: str, name: str) -> None:
    if users := holders(db, kind, name):
        raise FoldstoreError(f"{kind} {name} cannot be removed: it is used by {some(users)}")


def _orphans(db: Connection, protein_ids: Sequence[int] | Ids) -> Ids:
    return _absent_from(db, ["_store.memberships"], protein_ids)


def _drop_unused(db: Connection, orphans: Ids) -> None:
    """A protein that a feature table still has stays, so that its row keeps its name."""
    unused = _absent_from(db, tables_with(db, "_values", "protein_id"), orphans)
    forget_sequences(db, unused)
    with among(db, unused) as wanted:
        for table in tables_with(db, "_store", "protein_id"):
            db.execute(f"delete from {table} where {wanted}")


def _absent_from(db: Connection, tables: list[str], protein_ids: Sequence[int] | Ids) -> Ids:
    absent = np.asarray(protein_ids, np.int64)
    for table in tables:
        with among(db, absent) as wanted:
            query = f"select protein_id from {table} where {wanted}"
            absent = np.setdiff1d(absent, fetch_ids(db, query))
    return absent


def tables_with(db: Connection, schema: str, column: str) -> list[str]:
    query = """select schema_name || '.' || table_name from duckdb_columns()
        semi join duckdb_tables() using (table_oid) where schema_name = ? and column_name = ?"""
    return [table for (table,) in db.execute(query, [schema, column]).fetchall()]
