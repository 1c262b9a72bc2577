"""Versioning a set whose rows all arrive at once, from a query or a file, by comparing them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from foldstore.features.contract import Matrix
from foldstore.features.labels import column_names
from foldstore.store.connection import Connection
from foldstore.store.matrices import read_matrix
from foldstore.store.rows import Ids, fetch_ids
from foldstore.store.values import append_rows, choose_layout, held_ids
from foldstore.store.versions import (
    Definition,
    FeatureVersion,
    Variant,
    current_version,
    latest_version,
    next_version,
)

# DuckDB's threads add up in any order, which shows in a sum's last digits.
_ROUNDING = {"sql": 1e-11, "imported": 0}
_GAPS = {"sql": "the query gives NULL", "imported": "the file has no value"}
_CHUNK = 4_000_000
"""Values that are compared or written at a time."""


@dataclass(frozen=True)
class Snapshot:
    """All that a set should now hold for the proteins in `scope`, or for all if that is None."""

    variant: Variant
    definition: Definition
    protein_ids: Ids
    """In ascending order."""
    values: NDArray[np.float64]
    scope: Ids | None = None

    @classmethod
    def of(
        cls,
        name: str,
        kind: str,
        columns: Sequence[str],
        protein_ids: Ids,
        values: NDArray[np.float64],
        *,
        text: str,
        identity: str = "",
        reads: Sequence[str] = (),
        scope: Ids | None = None,
    ) -> Self:
        """Versions share rows as long as they have the same kind, columns and `identity`."""
        variant = Variant(name)
        names = variant.prefixed(column_names(columns))
        fingerprint = hashlib.sha256(json.dumps([kind, identity, names]).encode()).hexdigest()
        layout = choose_layout(len(names), np.float64)
        order = np.argsort(protein_ids)
        values = values[order]
        values[np.isinf(values)] = np.nan
        definition = Definition(kind, fingerprint, text, names, layout, tuple(reads))
        return cls(variant, definition, protein_ids[order], values, scope)

    def chunks(self, rows: Ids) -> list[Ids]:
        size = max(1, _CHUNK // self.values.shape[1])
        return [rows[start : start + size] for start in range(0, len(rows), size)]


def stored_version(db: Connection, snapshot: Snapshot) -> FeatureVersion | None:
    """The latest version, if it holds just what the snapshot does."""
    latest, wanted = latest_version(db, snapshot.variant), snapshot.definition
    if (
        latest
        and (latest.definition.fingerprint, latest.definition.reads)
        == (wanted.fingerprint, wanted.reads)
        and np.array_equal(_held(db, latest, snapshot), snapshot.protein_ids)
        and not len(_stale(db, latest, snapshot))
    ):
        return latest
    return None


def store_snapshot(db: Connection, snapshot: Snapshot) -> tuple[FeatureVersion, int]:
    """Append the new rows, to the next version if any other has changed. Gives their number too."""
    definition = snapshot.definition
    version = current_version(db, snapshot.variant, definition)
    stale = _stale(db, version, snapshot)
    if len(stale) or version.definition.reads != definition.reads:
        version = next_version(db, replace(version, definition=definition), stale, "changed input")
    new = np.flatnonzero(~np.isin(snapshot.protein_ids, _held(db, version, snapshot)))
    for rows in snapshot.chunks(new):
        values = snapshot.values[rows]
        gaps = np.flatnonzero(np.isnan(values).any(axis=1)).tolist()
        matrix = Matrix(values, dict.fromkeys(gaps, _GAPS[definition.kind]))
        append_rows(db, version, snapshot.protein_ids[rows], matrix)
    return version, len(new)


def _held(db: Connection, version: FeatureVersion, snapshot: Snapshot) -> Ids:
    scope = snapshot.scope
    if scope is None:
        scope = fetch_ids(db, "select protein_id from _store.proteins")
    return np.sort(held_ids(db, version, scope))


def _stale(db: Connection, version: FeatureVersion, snapshot: Snapshot) -> Ids:
    """The proteins whose stored row the snapshot changes or lacks."""
    held, rounding = _held(db, version, snapshot), _ROUNDING[snapshot.definition.kind]
    stale = [np.setdiff1d(held, snapshot.protein_ids)]
    for rows in snapshot.chunks(np.flatnonzero(np.isin(snapshot.protein_ids, held))):
        ids, values = snapshot.protein_ids[rows], snapshot.values[rows]
        stored = read_matrix(db, version, ids).values
        same = np.isclose(stored, values, rounding, 0, equal_nan=True)
        stale.append(ids[~same.all(axis=1)])
    return np.concatenate(stale)
