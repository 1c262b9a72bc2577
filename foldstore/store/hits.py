"""Reading and writing alignments. Computed ones are kept by sequence, imported ones by protein."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from foldstore.errors import FoldstoreError
from foldstore.predictors.hits import Hits
from foldstore.store.connection import Connection
from foldstore.store.rows import Ids, advance_counter, among, fetch_ids, insert, staged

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


def read_searched(
    db: Connection, source: str, keys: Ids, linking: bool
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Bit flags for these sequences, one for each of the searches that held the most of them.

    A spared sequence gets a flag only for `linking`, and if all of that search is here to link it.
    The second array says which these are.
    """
    flags, spared = np.zeros(len(keys), np.int64), np.zeros(len(keys), np.bool_)
    with staged(db, "sought", {"key": keys, "rank": np.arange(len(keys))}):
        query = """with held as (from _store.searches left join sought using (key) where source = ?)
            select list(rank), list(spared) from held
            where rank is not null and (
                not spared or ? and search not in (select search from held where rank is null)
            )
            group by search order by count(*) desc, count_if(spared), search limit 62"""
        for bit, (ranks, marks) in enumerate(db.execute(query, [source, linking]).fetchall()):
            flags[ranks] |= 1 << bit
            spared[ranks] |= marks
    return flags, spared


def start_search(db: Connection) -> int:
    return advance_counter(db, "search")


def extend_search(
    db: Connection, source: str, search: int, keys: Ids, spared: NDArray[np.bool_]
) -> None:
    """Add sequences that have been tried with each other, and with all that the search holds."""
    columns = {"source": [source] * len(keys), "search": np.full(len(keys), search), "key": keys}
    insert(db, "_store.searches", columns | {"spared": spared})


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


def forget_sequences(db: Connection, protein_ids: Ids) -> None:
    """Delete the alignments of these proteins' sequences, unless another protein has them too."""
    with among(db, protein_ids) as wanted:
        query = f"""select key from _store.sequence_keys where {wanted}
            intersect select key from _store.searches"""
        keys = fetch_ids(db, query)
        if len(keys):
            others = f"select key from _store.sequence_keys where not ({wanted})"
            keys = np.setdiff1d(keys, fetch_ids(db, others))
    with staged(db, "gone", {"key": keys}):
        db.execute(
            """delete from _store.alignments
            where query_key in (from gone) or target_key in (from gone)"""
        )
        # A spared sequence may have been linked to the rest of its search through one of these.
        db.execute(
            """delete from _store.searches where key in (from gone) or spared
            and search in (select search from _store.searches semi join gone using (key))"""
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
