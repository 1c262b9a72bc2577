"""Features defined by a query, which is run again whenever the set is asked for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from foldstore.errors import FoldstoreError
from foldstore.pipeline.sets import Request
from foldstore.store import Connection, Store
from foldstore.store.definitions import Query, check_query, run_definition
from foldstore.store.purity import check_purity
from foldstore.store.query import guarded
from foldstore.store.rows import Ids
from foldstore.store.snapshots import Snapshot, store_snapshot, stored_version
from foldstore.store.values import held_ids
from foldstore.store.versions import (
    FeatureVersion,
    count_changes,
    find_version,
    latest_version,
    latest_versions,
)
from foldstore.text import count, some

Prepare: TypeAlias = Callable[[Sequence[str]], object]
"""Materializes some sets for the dataset in hand."""


@dataclass(frozen=True)
class Defined:
    """The version that holds a query's or a file's rows."""

    version: FeatureVersion
    rows: int
    written: int
    """The rows that are new or have changed."""
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        version = self.version
        facts = [
            f"version {version.number}",
            f"{count(len(version.columns), 'column')} ({some(version.columns, 3)})",
            count(self.rows, "row"),
            f"{self.written:,} written",
        ]
        if version.definition.reads:
            facts.append(f"reads {', '.join(version.definition.reads)}")
        return f"features.{version.table}: {', '.join(facts)}"


def define_query(store: Store, name: str, text: str, prepare: Prepare | None = None) -> Defined:
    """Store a query's rows for all proteins. The sets that it reads are prepared first."""
    with guarded(store) as db:
        query = check_query(db, text)
        inputs = _inputs(db, name, query)
    if prepare and inputs:
        prepare(inputs)
    while True:
        with guarded(store) as db:
            changes = count_changes(db)
            reads = _reads(db, name, query)
            result = run_definition(db, query)
            snapshot = Snapshot.of(
                name,
                "sql",
                result.columns,
                result.protein_ids,
                result.values,
                text=text,
                identity=query.canonical,
                reads=reads,
            )
            if version := stored_version(db, snapshot):
                return Defined(version, len(snapshot.protein_ids), 0)
            check_purity(db, name, query, result)
        with store.writing() as db:
            # Otherwise another process has replaced an input since the query ran.
            if count_changes(db) == changes:
                version, written = store_snapshot(db, snapshot)
                return Defined(version, len(snapshot.protein_ids), written)


def rerun_query(
    store: Store, request: Request, version: FeatureVersion, protein_ids: Ids, prepare: Prepare
) -> Defined | None:
    """Bring a SQL set up to date. A pinned version only takes the rows that it lacks, if it can."""
    if version.definition.kind != "sql":
        return None
    name = version.variant.name
    if request.version is None and request.name in version.names:
        return define_query(store, name, version.definition.text, prepare)
    with store.reading() as db:
        lacking = np.setdiff1d(protein_ids, held_ids(db, version, protein_ids))
        latest = latest_version(db, version.variant)
    if not (len(lacking) and latest and latest.definition.kind == "sql"):
        return None
    newest = define_query(store, name, latest.definition.text, prepare)
    if newest.version == version:
        return newest
    with store.reading() as db:
        later = held_ids(db, newest.version, lacking)
    if len(later):
        raise FoldstoreError(
            f"features.{version.view} has no row for {count(len(later), 'protein')} of the "
            "dataset, and only the latest version takes new rows; leave the version out to use that"
        )
    return None


def refuse_other_sources(
    db: Connection, version: FeatureVersion, sources: Mapping[str, str]
) -> None:
    """A query's short table name stands for one source for good, whatever the dataset uses."""
    for read in (find_version(db, view) for view in version.definition.reads):
        if read.definition.kind == "sql":
            refuse_other_sources(db, read, sources)
        if read.table in version.definition.text.lower():
            continue
        for kind, source in read.variant.sources.items():
            if sources.get(kind, source) != source:
                raise FoldstoreError(
                    f"{version.table} reads features.{read.variant.name}, whose {kind} is from "
                    f"{source}, but here it is from {sources[kind]}; say --source {kind}={source}, "
                    "or define a set on the table that `materialize` names for this dataset"
                )


def table_without_code(db: Connection, request: Request, sources: Mapping[str, str]) -> Request:
    """The table of a Python set whose code is not here, by its parameters and the sources."""
    for version in latest_versions(db):
        variant = version.variant
        parameters = {name: str(value) for name, value in variant.parameters.items()}
        if (variant.name, parameters) == (request.name, request.parameters) and all(
            sources.get(kind) == source for kind, source in variant.sources.items()
        ):
            return Request(version.table, {}, request.version)
    return request


def _inputs(db: Connection, name: str, query: Query) -> list[str]:
    """The requests for the tables that a query reads. None of them may lead back to it."""
    latest = {each: version for version in latest_versions(db) for each in version.names}
    pending, seen = list(query.tables), set()
    while pending:
        table = pending.pop()
        if table == name:
            raise FoldstoreError(
                f"{name} would read itself; name a version instead, such as features.{name}_v1"
            )
        if table not in seen and table in latest and latest[table].definition.kind == "sql":
            seen.add(table)
            pending += check_query(db, latest[table].definition.text).tables
    # A short name belongs to one variant, whatever the dataset's own sources are.
    return [latest[table].table if table in latest else table for table in query.tables]


def _reads(db: Connection, name: str, query: Query) -> list[str]:
    reads = set()
    for table in query.tables:
        try:
            reads.add(find_version(db, table).view)
        except FoldstoreError as error:
            raise FoldstoreError(
                f"{name} reads features.{table}: {error}\n"
                "A set has a table once `foldstore materialize` has made it."
            ) from None
    return sorted(reads)
