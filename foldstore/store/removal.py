"""Taking things out of the store, without harm to any version, run or model."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from foldstore.errors import FoldstoreError, UsageError
from foldstore.store.connection import Connection, Store
from foldstore.store.datasets import find_dataset, member_ids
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


def retire_tracks(db: Connection, replaced: Mapping[tuple[str, str], Sequence[int]]) -> None:
    """Start the next version of each table that was computed from a track that was replaced.

    `replaced` gives the proteins for each kind and source. What was derived from them goes too.
    """
    note_change(db)
    changed = {key: list(protein_ids) for key, protein_ids in replaced.items()}
    for (kind, source), protein_ids in replaced.items():
        if kind == "backbone":
            for derived, stale in _assigned_from(db, source, protein_ids):
                delete_tracks(db, "ss", derived, stale)
                changed.setdefault(("ss", derived), []).extend(stale)
    for version in latest_versions(db):
        inputs = version.variant.sources.items()
        held = held_ids(db, version, [each for key in inputs for each in changed.get(key, ())])
        if len(held):
            next_version(db, version, held, "changed input")


def _assigned_from(
    db: Connection, source: str, protein_ids: Sequence[int]
) -> list[tuple[str, list[int]]]:
    """For each source, the proteins whose states were assigned from these backbones."""
    with among(db, protein_ids) as wanted:
        query = f"""select source, list(protein_id) from _store.ss
            where ends_with(method, ?) and (({wanted}) or origin in
                (select origin from _store.backbone where {wanted} and source = ?))
            group by source"""
        return db.execute(query, [input_note({"backbone": source}), source]).fetchall()


def input_note(inputs: Mapping[str, str]) -> str:
    """How the method of a derived track ends, to name the tracks that it was derived from."""
    return "".join(f"; {kind} from {source}" for kind, source in inputs.items())


def retire_proteins(db: Connection, dataset: str, protein_ids: Sequence[int]) -> None:
    """Start the next version of each table that has one of these former members of a dataset."""
    note_change(db)
    orphans = _orphans(db, protein_ids)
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
    note_change(db)
    _drop_unused(db, _orphans(db, members))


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
