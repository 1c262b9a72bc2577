"""Moving rows between Python and DuckDB in bulk, as Arrow."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from foldstore.store.connection import Connection

Ids: TypeAlias = NDArray[np.int64]


@contextmanager
def staged(db: Connection, name: str, columns: Mapping[str, Any]) -> Iterator[None]:
    """Make lists or arrays readable as a table for the length of the block."""
    db.register(name, pa.table(dict(columns)))
    yield
    db.unregister(name)


def distinct(ids: Ids) -> Ids:
    """Each id once, in ascending order. Most come that way, and np.unique would hash them all."""
    ids = np.sort(ids, kind="stable")
    return ids[np.diff(ids, prepend=-1) > 0]


def within(ids: Ids) -> str:
    """A SQL condition that holds for these proteins, and for any between them."""
    return f"protein_id between {ids.min()} and {ids.max()}"


@contextmanager
def among(db: Connection, protein_ids: Sequence[int] | Ids) -> Iterator[str]:
    """Give a SQL condition that holds for these proteins. Its bounds spare a scan of the rest."""
    ids = np.asarray(protein_ids, np.int64)
    if not len(ids):
        yield "false"
        return
    if (np.diff(ids) == 1).all():
        yield within(ids)
        return
    with staged(db, "wanted", {"id": ids}):
        yield f"{within(ids)} and protein_id in (from wanted)"


def insert(db: Connection, table: str, columns: Mapping[str, Any]) -> None:
    """Append lists or arrays to the columns of these names."""
    with staged(db, "incoming", columns):
        db.execute(f"insert into {table} by name from incoming")


def insert_rows(db: Connection, table: str, names: Sequence[str], rows: Sequence[tuple]) -> None:
    if rows:
        insert(db, table, dict(zip(names, zip(*rows, strict=True), strict=True)))


def delete_rows(db: Connection, table: str, names: Sequence[str], keys: Sequence[tuple]) -> None:
    """Delete the rows whose columns `names` equal one of `keys`."""
    if keys:
        same = " and ".join(f't."{name}" = doomed."{name}"' for name in names)
        with staged(db, "doomed", dict(zip(names, zip(*keys, strict=True), strict=True))):
            db.execute(f"delete from {table} t using doomed where {same}")


def fetch_arrow(db: Connection, query: str, parameters: Sequence[Any] = ()) -> pa.Table:
    # DuckDB reserves memory for a whole batch, and its default is a million rows.
    return db.execute(query, parameters).to_arrow_table(16384)


def fetch_ids(db: Connection, query: str, parameters: Sequence[Any] = ()) -> Ids:
    [column] = db.execute(query, parameters).fetchnumpy().values()
    return np.asarray(column, np.int64)


def fetch_value(db: Connection, query: str, parameters: Sequence[Any] = ()) -> Any:
    """The first column of the first row, or None."""
    rows = db.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def read_counter(db: Connection, name: str) -> int:
    return fetch_value(db, "select value from _store.counters where name = ?", [name]) or 0


def advance_counter(db: Connection, name: str, steps: int = 1) -> int:
    """Add to a number that never goes back, and return its new value."""
    value = read_counter(db, name) + steps
    db.execute("insert or replace into _store.counters values (?, ?)", [name, value])
    return value
