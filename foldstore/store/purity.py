"""Checking that a query gives each protein values of its own, whatever else the store holds."""

import numpy as np

from foldstore.errors import FoldstoreError
from foldstore.store.connection import Connection
from foldstore.store.definitions import Query, Result, fetch_result, unlabelled
from foldstore.store.overlay import original, overlay
from foldstore.store.proteins import read_names
from foldstore.store.rows import Ids, fetch_ids, fetch_value
from foldstore.text import some


def check_purity(db: Connection, name: str, query: Query, whole: Result) -> None:
    """Run the query again on parts of the store, and refuse it if a protein's row changes.

    The parts are the two halves, and alone the proteins with the least and the greatest values.
    """
    order = np.argsort(whole.protein_ids)
    ids, values = whole.protein_ids[order], whole.values[order]
    sums = np.sum(values, axis=1, where=np.isfinite(values))
    alone = {*ids[[sums.argmin(), sums.argmax()]].tolist()} if len(ids) else ()
    for part in [
        *(f"protein_id = {each}" for each in alone),
        *(f"protein_id % 2 = {r}" for r in (0, 1)),
    ]:
        again = _run_apart(db, query, part)
        known = np.isin(again.protein_ids, ids)
        before = values[np.searchsorted(ids, again.protein_ids[known])]
        same = np.isclose(again.values[known], before, 1e-6, 1e-9, equal_nan=True).all(axis=1)
        present = fetch_ids(db, f"select protein_id from _store.proteins where {part}")
        lost = np.setdiff1d(np.intersect1d(present, ids), again.protein_ids)
        # `members` may choose who has a row, and in a part each protein is in every dataset.
        gained = ids[:0] if "members" in query.views else again.protein_ids[~known]
        if changed := [*again.protein_ids[known][~same][:1], *lost[:1], *gained[:1]]:
            raise FoldstoreError(_explain(db, name, query, np.array(changed[:1])))


def _run_apart(db: Connection, query: Query, part: str) -> Result:
    """The query's rows if the store had only these proteins, numbered in the opposite order."""
    mirror = 2 * (fetch_value(db, "select max(protein_id) from _store.proteins") or 0) + 1
    select = f"select * replace ({mirror} - protein_id as protein_id) from {{}} where {part}"
    names = [*query.views, *(f"features.{table}" for table in query.tables)]
    views = {name: select.format(original(name)) for name in names}
    if "members" in views:
        views["members"] = unlabelled(select.format("_store.datasets, _store.proteins"))
    overlay(db, views)
    result = fetch_result(db, query.text)
    return Result(mirror - result.protein_ids, result.columns, result.values)


def _explain(db: Connection, name: str, query: Query, changed: Ids) -> str:
    protein = some(read_names(db, changed).values()) or "a protein"
    datasets = ", on the datasets that it is in" * ("members" in query.views)
    return (
        f"a feature must depend on one protein alone, but what {name} gives {protein} depends on "
        f"the other proteins{datasets} or on its protein_id. Use protein_id only to join, and put "
        "it in every GROUP BY, PARTITION BY and subquery; leave scaling to `evaluate`"
        + "; use members only to choose one dataset"
        * bool(datasets)
    )
