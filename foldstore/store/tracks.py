"""Reading and writing per-residue tracks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from foldstore.batch import Batch
from foldstore.errors import StoreError
from foldstore.store.connection import Connection
from foldstore.store.rows import Ids, among, delete_rows, fetch_ids, insert
from foldstore.tracks import TRACK_TYPES, Track

_SCALAR = (">f4", ())
_PACKING = {
    "atoms": (">f4", (4, 3)),
    "number": (">i4", ()),
    "scores": ("i1", (20,)),
    "percents": ("i1", (20,)),
    "emissions": (">f4", (20,)),
}
_NAN = np.array(np.nan, ">f4").tobytes()


@dataclass(frozen=True, slots=True)
class StoredTrack:
    """A track, with what the store knows of it."""

    protein_id: int
    source: str
    observed: bool
    origin: str
    method: str | None
    track: Track

    def given_to(self, protein_id: int) -> "StoredTrack":
        facts = (self.source, self.observed, self.origin, self.method)
        return StoredTrack(protein_id, *facts, self.track)


def write_tracks(db: Connection, tracks: Sequence[StoredTrack]) -> None:
    """Add tracks. None of them may be in the store already."""
    for kind in TRACK_TYPES:
        if rows := [row for row in tracks if row.track.kind == kind]:
            columns = {
                name: [getattr(row, name) for row in rows]
                for name in ("protein_id", "source", "observed", "origin", "method")
            }
            for name in _field_names(kind):
                columns[name] = [_pack(name, getattr(row.track, name)) for row in rows]
            insert(db, f"_store.{kind}", columns)


def delete_tracks(db: Connection, kind: str, source: str, protein_ids: Sequence[int]) -> None:
    keys = [(protein_id, source) for protein_id in protein_ids]
    delete_rows(db, f"_store.{kind}", ("protein_id", "source"), keys)


def read_tracks(
    db: Connection, kind: str, protein_ids: Sequence[int] | Ids, source: str | None = None
) -> list[StoredTrack]:
    """These proteins' tracks of one kind, from one source or from all."""
    names = _field_names(kind)
    with among(db, protein_ids) as wanted:
        rows = db.execute(
            f"select protein_id, source, observed, origin, method, {', '.join(names)} "
            f"from _store.{kind} where {wanted} and source = coalesce(?, source)",
            [source],
        ).fetchall()
    return [
        StoredTrack(*row[:5], TRACK_TYPES[kind](*map(_unpack, names, row[5:])))  # type: ignore[call-arg]
        for row in rows
    ]


def track_facts(
    db: Connection, kind: str, source: str, protein_ids: Ids, fact: str
) -> dict[int, Any]:
    """The `observed`, `origin` or `method` of those of these proteins' tracks that exist."""
    with among(db, protein_ids) as wanted:
        query = f"select protein_id, {fact} from _store.{kind} where {wanted} and source = ?"
        return dict(db.execute(query, [source]).fetchall())


def same_origin(
    db: Connection, kind: str, source: str, protein_ids: Ids
) -> list[tuple[str, bool, list[int]]]:
    """For each structure with one of these proteins: its name, whether observed, and its parts."""
    with among(db, protein_ids) as wanted:
        query = f"""select origin, bool_or(observed), list(protein_id order by protein_id)
            from _store.{kind} where source = $1
                and origin in (select origin from _store.{kind} where source = $1 and {wanted})
            group by origin order by min(protein_id)"""
        return db.execute(query, [source]).fetchall()


def having_tracks(db: Connection, protein_ids: Ids, sources: Mapping[str, str]) -> Ids:
    """Those of these proteins that have a track of each kind from its source, in order of id."""
    for kind, source in sources.items():
        with among(db, protein_ids) as wanted:
            query = f"select protein_id from _store.{kind} where {wanted} and source = ? order by 1"
            protein_ids = fetch_ids(db, query, [source])
    return protein_ids


def read_batch(db: Connection, protein_ids: Ids, sources: Mapping[str, str] | None = None) -> Batch:
    """These proteins in this order, with the track of each kind in `sources`, which all have."""
    [sequences] = _read_columns(db, "proteins", ["sequence"], protein_ids)
    tracks: dict[str, Track] = {}
    for kind, source in (sources or {}).items():
        names = _field_names(kind)
        columns = _read_columns(db, kind, names, protein_ids, source)
        joined = (_join(*each, sequences) for each in zip(names, columns, strict=True))
        tracks[kind] = TRACK_TYPES[kind](*map(_unpack, names, joined))
    return Batch(sequences, tracks)


def _read_columns(
    db: Connection, table: str, names: list[str], protein_ids: Ids, source: str | None = None
) -> list[Sequence[Any]]:
    with among(db, protein_ids) as wanted:
        query = f"select protein_id, {', '.join(names)} from _store.{table} where {wanted}"
        cursor = db.execute(f"{query} and source = ?", [source]) if source else db.execute(query)
        by_id = {row[0]: row for row in cursor.fetchall()}
    try:
        rows = [by_id[protein_id] for protein_id in np.asarray(protein_ids).tolist()]
    except KeyError as error:
        raise StoreError(f"protein {error} is no longer in {table}; run this again") from None
    return [[row[index] for row in rows] for index in range(1, len(names) + 1)]


def _field_names(kind: str) -> list[str]:
    return [each.name for each in fields(TRACK_TYPES[kind])]


def _pack(name: str, values: Any) -> str | bytes | None:
    if values is None or isinstance(values, str):
        return values
    if name == "chain":
        return "\t".join(values.tolist())
    return np.asarray(values, _PACKING.get(name, _SCALAR)[0]).tobytes()


def _unpack(name: str, packed: str | bytes | None) -> Any:
    if isinstance(packed, bytes):
        dtype, shape = _PACKING.get(name, _SCALAR)
        return np.frombuffer(packed, dtype).astype(dtype[-2:]).reshape(-1, *shape)
    return np.array(packed.split("\t")) if name == "chain" and packed is not None else packed


def _join(name: str, parts: Sequence[Any], sequences: Sequence[str]) -> str | bytes | None:
    """Lay one packed field of many proteins end to end, padding those that lack it."""
    given = next((part for part in parts if part is not None), None)
    if given is None:
        return None
    blank, glue = ("?", "\t" * (name == "chain")) if isinstance(given, str) else (_NAN, b"")
    pairs = zip(parts, sequences, strict=True)
    return glue.join([blank * len(sequence) if part is None else part for part, sequence in pairs])  # type: ignore[misc]
