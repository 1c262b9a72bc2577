"""Reading and writing alignments. Computed ones are kept by sequence, imported ones by protein."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from foldstore.errors import FoldstoreError
from foldstore.predictors.aligner import Hits
from foldstore.store.connection import Connection
from foldstore.store.rows import Ids, advance_counter, among, insert, staged

_MEASURES = ("bits", "identity", "peak_identity", "coverage")
_IMPORTED = ("protein_id", "target_id", "bits", "identity", "coverage", "evalue")


def read_sequences(db: Connection, protein_ids: Ids) -> tuple[list[str], Ids]:
    """The sequences of these proteins in this order, and their keys."""
    with among(db, protein_ids) as wanted:
        query = f"""select protein_id, sequence, key from (from _store.proteins where {wanted})
            join (from _store.sequence_keys where {wanted}) using (protein_id)"""
        found = {row[0]: row[1:] for row in db.execute(query).fetchall()}
    if missing := set(protein_ids.tolist()).difference(found):
        raise FoldstoreError(f"the store no longer has the protein with id {min(missing)}")
    rows = [found[each] for each in protein_ids.tolist()]
    return [row[0] for row in rows], np.array([row[1] for row in rows], np.int64)


def read_searched(db: Connection, source: str, keys: Ids) -> NDArray[np.int64]:
    """Bit flags for these sequences, one for each of the searches that held the most of them."""
    flags = np.zeros(len(keys), np.int64)
    with staged(db, "sought", {"key": keys, "rank": np.arange(len(keys))}):
        query = """select list(rank) from _store.searches join sought using (key) where source = ?
            group by search order by count(*) desc, search limit 62"""
        for bit, (ranks,) in enumerate(db.execute(query, [source]).fetchall()):
            flags[ranks] |= 1 << bit
    return flags


def start_search(db: Connection) -> int:
    return advance_counter(db, "search")


def extend_search(db: Connection, source: str, search: int, keys: Ids) -> None:
    """Add sequences that have been tried with each other, and with all that the search holds."""
    columns = {"source": [source] * len(keys), "search": np.full(len(keys), search), "key": keys}
    insert(db, "_store.searches", columns)


def write_alignments(db: Connection, source: str, keys: Ids, hits: Hits) -> None:
    """Add the hits that are new. They index `keys`."""
    columns = {name: getattr(hits, name) for name in _MEASURES}
    columns |= {"query_key": keys[hits.query], "target_key": keys[hits.target]}
    with staged(db, "found", columns):
        db.execute(
            """insert into _store.alignments by name select $1 as source, * from found
            anti join (
                from _store.alignments
                where source = $1 and query_key in (select query_key from found)
            ) using (query_key, target_key)""",
            [source],
        )


def read_alignments(db: Connection, source: str, keys: Ids, lengths: Ids) -> Hits:
    """The hits between two different ones of these sequences, as indices into `keys`."""
    with staged(db, "sought", {"key": keys, "rank": np.arange(len(keys))}):
        query = f"""select q.rank as query, t.rank as target, {", ".join(_MEASURES)}
            from _store.alignments join sought q on q.key = query_key
            join sought t on t.key = target_key where source = ? and query_key <> target_key
            order by query, target"""
        return Hits.of(lengths, *db.execute(query, [source]).fetchnumpy().values())


def read_imported(db: Connection, datasets: Sequence[str], protein_ids: Ids, lengths: Ids) -> Hits:
    """The hits that were loaded for these datasets, as indices into `protein_ids`."""
    with staged(db, "sought", {"id": protein_ids, "row": np.arange(len(protein_ids))}):
        query = """select distinct least(q.row, t.row), greatest(q.row, t.row), bits, identity,
                identity as peak_identity, coverage
            from _store.imported_hits join sought q on q.id = protein_id
            join sought t on t.id = target_id
            where list_contains(?::text[], dataset) order by all"""
        return Hits.of(lengths, *db.execute(query, [list(datasets)]).fetchnumpy().values())


def write_imported(db: Connection, dataset: str, source: str, rows: Sequence[tuple]) -> None:
    """Add rows of two ids, bits, identity, coverage and E-value, unless they are there."""
    if rows:
        with staged(db, "found", dict(zip(_IMPORTED, zip(*rows, strict=True), strict=True))):
            columns = ", ".join(_IMPORTED)
            db.execute(
                f"""insert into _store.imported_hits (dataset, source, {columns})
                select ?, ?, {columns} from found except
                select dataset, source, {columns} from _store.imported_hits""",
                [dataset, source],
            )
