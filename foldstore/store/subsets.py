"""Choosing members by a user's condition, and writing a dataset that is made from another."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from foldstore.errors import FoldstoreError
from foldstore.store.connection import Connection, Store
from foldstore.store.datasets import add_dataset
from foldstore.store.query import guarded, single_select
from foldstore.store.rows import fetch_value, insert_rows, staged


class Dropped(NamedTuple):
    protein_id: int
    reason: str
    detail: str
    partner_id: int | None = None


def meeting(store: Store, members: pa.Table, condition: str) -> NDArray[np.bool_]:
    """For each row, whether a SQL condition on its columns holds."""
    numbers = np.arange(len(members))
    try:
        with guarded(store) as db:
            db.register("member", members.append_column("#", pa.array(numbers)))
            query = f'select "#" from member where\n{condition}\n'
            rows = db.execute(single_select(db, query)).fetchall()
    except FoldstoreError as error:
        raise FoldstoreError(
            f"cannot use --where: {error}\nThe columns are {', '.join(members.column_names)}. "
            "Text goes in single quotes, as in \"class in ('a', 'b')\"."
        ) from None
    return np.isin(numbers, [row[0] for row in rows])


def read_description(db: Connection, dataset: str) -> str:
    return fetch_value(db, "select description from _store.datasets where dataset = ?", [dataset])


def write_subset(
    db: Connection,
    name: str,
    parent: str,
    description: str,
    members: Sequence[tuple[int, str | None]],
    sources: Mapping[str, str],
    dropped: Sequence[Dropped],
) -> None:
    """Make a dataset of these proteins and splits, with what its parent says of them."""
    add_dataset(db, name, description)
    ids, splits = zip(*members, strict=True)
    columns = {"split": pa.array(splits, pa.string()), "position": np.arange(len(ids))}
    with staged(db, "chosen", {"protein_id": ids, **columns}):
        db.execute(
            """insert into _store.memberships by name select ? as dataset, * from chosen join (
                select protein_id, min(brought_by) as brought_by from _store.memberships
                where dataset = ? group by all
            ) using (protein_id) order by position""",
            [name, parent],
        )
    wanted = "in (select protein_id from _store.memberships where dataset = $1)"
    for table, condition in (
        ("attributes", f"protein_id {wanted}"),
        ("imported_hits", f"protein_id {wanted} and target_id {wanted}"),
        ("sources", "true"),
    ):
        db.execute(
            f"""insert into _store.{table} select * replace ($1 as dataset) from _store.{table}
            where dataset = $2 and {condition}""",
            [name, parent],
        )
    for kind, source in sources.items():
        db.execute(
            "insert into _store.sources values (?, ?, ?, 0) "
            "on conflict do update set source = excluded.source",
            [name, kind, source],
        )
    rows = [(name, *each) for each in dropped]
    insert_rows(db, "_store.dropped", ("dataset", *Dropped._fields), rows)
