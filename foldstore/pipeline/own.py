"""Defining a feature set of the user's own, from a query or from a file."""

from functools import partial

from foldstore.errors import FoldstoreError, UsageError
from foldstore.features.catalogue import own_name
from foldstore.features.custom import OwnSets
from foldstore.pipeline.defined import Defined, define_query
from foldstore.pipeline.imported import MatrixSource, import_matrix
from foldstore.pipeline.materialize import materialize
from foldstore.store import Store
from foldstore.store.datasets import dataset_names, find_dataset
from foldstore.store.versions import read_versions


def define_set(
    store: Store, name: str, sql: str | None, file: "MatrixSource | None", dataset: str | None
) -> Defined:
    """Store the set. What a query reads is first materialized for the dataset, if there is one."""
    name = own_name(name)
    if name in OwnSets():
        raise UsageError(f"{name} is a Python set; give this one another name")
    if (sql is None) == (file is None):
        raise UsageError("give either a query (--sql) or a file (--file)")
    with store.reading() as db:
        if any(
            each.definition.kind == "python"
            for each in read_versions(db, "name = ?", [name])
            if not each.removed
        ):
            raise FoldstoreError(
                f"{name} is a Python set in this store; give this one another name"
            )
        if dataset or len(dataset_names(db)) == 1:
            dataset = find_dataset(db, dataset)
    if file is not None:
        return import_matrix(store, name, file, dataset)
    return define_query(
        store, name, sql or "", partial(materialize, store, dataset) if dataset else None
    )
