"""Finding and writing proteins, with their memberships, labels and attributes."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from foldstore.records import LEVELS, Label
from foldstore.store.connection import Connection
from foldstore.store.rows import Ids, among, delete_rows, fetch_ids, insert, insert_rows, staged

_LABEL = (*LEVELS, "scheme")


@dataclass(slots=True, eq=False)
class Member:
    """A protein of one dataset."""

    protein_id: int
    name: str
    sequence: str
    brought_by: int
    """The `Match` of the entry that gave the sequence."""
    places: list[tuple[str | None, int]] = field(default_factory=list)
    """Each split that it is in, with its position in the dataset."""
    aliases: tuple[str, ...] = ()


def checksum(sequence: str) -> int:
    return zlib.crc32(sequence.encode())


def find_members(
    db: Connection, dataset: str, names: Iterable[str], sequences: Iterable[str]
) -> list[Member]:
    """The members that may have one of these names or aliases, in any case, or these sequences."""
    if not db.execute("from _store.memberships where dataset = ? limit 1", [dataset]).fetchall():
        return []
    keys = [*map(name_key, names), *map(checksum, sequences)]
    with among(db, _having_keys(db, keys)) as wanted:
        rows = db.execute(
            f"""select protein_id, name, sequence, brought_by, split, position
            from (from _store.memberships where dataset = ? and {wanted})
            join (from _store.proteins where {wanted}) using (protein_id) order by position""",
            [dataset],
        ).fetchall()
        aliases = db.execute(f"select protein_id, alias from _store.aliases where {wanted}")
        members: dict[int, Member] = {}
        for *protein, split, position in rows:
            members.setdefault(protein[0], Member(*protein)).places.append((split, position))
        for protein_id, alias in aliases.fetchall():
            if protein_id in members:
                members[protein_id].aliases += (alias,)
    return list(members.values())


def find_proteins(db: Connection, names: Iterable[str]) -> dict[tuple[str, str], int]:
    """The id for each name and sequence, of at least the proteins that have these names."""
    with among(db, _having_keys(db, [*map(name_key, names)])) as wanted:
        query = f"select name, sequence, protein_id from _store.proteins where {wanted}"
        return {row[:2]: row[2] for row in db.execute(query).fetchall()}


def find_twins(db: Connection, protein_ids: Ids) -> list[list[int]]:
    """For each distinct sequence of these proteins, all the store's proteins that have it."""
    with among(db, protein_ids) as wanted:
        query = f"select sequence from _store.proteins where {wanted} order by protein_id"
        twins: dict[str, list[int]] = {row[0]: [] for row in db.execute(query).fetchall()}
    with among(db, _having_keys(db, [*map(checksum, twins)])) as wanted:
        query = f"select sequence, protein_id from _store.proteins where {wanted} order by 2"
        for sequence, protein_id in db.execute(query).fetchall():
            twins.get(sequence, []).append(protein_id)
    return list(twins.values())


def name_key(name: str) -> int:
    """A number that all spellings of a name share, and that no sequence's checksum has."""
    return -1 - checksum(name.casefold())


def _having_keys(db: Connection, keys: Sequence[int]) -> list[int]:
    """Numbers are searched many times as fast as names. Callers sort out the chance matches."""
    with staged(db, "sought", {"key": np.array(keys, np.int64)}):
        query = "select distinct protein_id from _store.keys where key in (from sought)"
        return [protein_id for (protein_id,) in db.execute(query).fetchall()]


def read_names(db: Connection, protein_ids: Sequence[int] | Ids) -> dict[int, str]:
    with among(db, protein_ids) as wanted:
        query = f"select protein_id, name from _store.proteins where {wanted} order by 1"
        return dict(db.execute(query).fetchall())


def read_lengths(db: Connection, protein_ids: Ids) -> Ids:
    """The lengths of these proteins, in ascending order of id."""
    with among(db, protein_ids) as wanted:
        query = f"select length from _store.proteins where {wanted} order by protein_id"
        return fetch_ids(db, query)


def add_proteins(db: Connection, members: Sequence[Member]) -> None:
    if not members:
        return
    ids = np.array([each.protein_id for each in members])
    names, sequences = [each.name for each in members], [each.sequence for each in members]
    lengths = np.fromiter(map(len, sequences), np.int64)
    columns = {"protein_id": ids, "name": names, "sequence": sequences, "length": lengths}
    insert(db, "_store.proteins", columns)
    keys = np.array([*map(name_key, names), *map(checksum, sequences)], np.int64)
    insert(db, "_store.keys", {"protein_id": np.tile(ids, 2), "key": keys})


def add_aliases(db: Connection, pairs: Collection[tuple[int, str]]) -> None:
    with among(db, [protein_id for protein_id, _ in pairs]) as wanted:
        query = f"select protein_id, alias from _store.aliases where {wanted}"
        new = sorted(set(pairs).difference(db.execute(query).fetchall()))
    insert_rows(db, "_store.aliases", ("protein_id", "alias"), new)
    insert_rows(db, "_store.keys", ("protein_id", "key"), [(id, name_key(a)) for id, a in new])


def write_memberships(
    db: Connection, dataset: str, members: Iterable[Member], former: Iterable[int]
) -> None:
    """Put these members in the place of the former ones."""
    keys = [(dataset, protein_id) for protein_id in former]
    delete_rows(db, "_store.memberships", ("dataset", "protein_id"), keys)
    rows = [(dataset, m.protein_id, *place, m.brought_by) for m in members for place in m.places]
    names = ("dataset", "protein_id", "split", "position", "brought_by")
    insert_rows(db, "_store.memberships", names, rows)


def read_labels(db: Connection, protein_ids: Sequence[int]) -> dict[tuple[int, str], Label]:
    """The labels that were loaded with these proteins, by protein and source."""
    with among(db, protein_ids) as wanted:
        query = f"select protein_id, source, {', '.join(_LABEL)} from _store.labels where {wanted}"
        return {row[:2]: Label(*row[2:]) for row in db.execute(query).fetchall()}


def write_labels(
    db: Connection, labels: dict[tuple[int, str], Label], former: Sequence[tuple[int, str]]
) -> None:
    delete_rows(db, "_store.labels", ("protein_id", "source"), former)
    rows = [
        (*key, label.class_, label.fold, label.superfamily, label.family, label.scheme)
        for key, label in labels.items()
    ]
    insert_rows(db, "_store.labels", ("protein_id", "source", *_LABEL), rows)


def read_attributes(
    db: Connection, dataset: str, protein_ids: Sequence[int]
) -> dict[int, dict[str, str]]:
    attributes: dict[int, dict[str, str]] = defaultdict(dict)
    with among(db, protein_ids) as wanted:
        query = f"select protein_id, name, value from _store.attributes where {wanted}"
        for protein_id, name, value in db.execute(f"{query} and dataset = ?", [dataset]).fetchall():
            attributes[protein_id][name] = value
    return attributes


def write_attributes(
    db: Connection, dataset: str, attributes: dict[int, dict[str, str]], former: Iterable[int]
) -> None:
    keys = [(dataset, protein_id) for protein_id in former]
    delete_rows(db, "_store.attributes", ("dataset", "protein_id"), keys)
    rows = [(dataset, id, *pair) for id, own in attributes.items() for pair in own.items()]
    insert_rows(db, "_store.attributes", ("dataset", "protein_id", "name", "value"), rows)
