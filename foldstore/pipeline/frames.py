"""A dataset's members and features as DataFrames."""

from typing import Self

import pandas as pd
import pyarrow as pa

from foldstore.cores import cores
from foldstore.pipeline.materialize import complete_versions, distinct_columns, materialize
from foldstore.pipeline.sets import Sets, parse_sets
from foldstore.store import Connection, Store
from foldstore.store.datasets import (
    SourceChoice,
    choose_sources,
    find_dataset,
    member_names,
    members_with_attributes,
)
from foldstore.store.matrices import read_matrix
from foldstore.store.rows import distinct
from foldstore.store.versions import FeatureVersion


class _Shared(dict[str, dict[str, str]]):
    """Pandas copies a frame's `attrs` at every step, which is slow if they are large."""

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A pickled frame opens without foldstore."""
        return dict, (dict(self),)


def read_frame(store: Store, dataset: str | None, sets: Sets, source: SourceChoice) -> pd.DataFrame:
    sets = parse_sets(sets)
    with store.reading() as db:
        dataset = find_dataset(db, dataset)
        members = member_names(db, dataset)
        ids = distinct(members["protein_id"].to_numpy())
        if versions := complete_versions(db, dataset, sets, source, ids):
            return _frame(db, members, versions)
    versions = [each.version for each in materialize(store, dataset, sets, source=source)]
    with store.reading() as db:
        return _frame(db, member_names(db, dataset), versions)


def _frame(db: Connection, members: pa.Table, versions: list[FeatureVersion]) -> pd.DataFrame:
    ids = members["protein_id"].to_numpy()
    matrices = [read_matrix(db, version, ids, cores()) for version in versions]
    index = pd.Index(members["name"].to_pandas(), name="name")
    parts = [
        pd.DataFrame(matrix.values, index, columns, copy=False)
        for matrix, columns in zip(matrices, distinct_columns(versions), strict=True)
    ]
    frame = pd.concat(parts, axis=1)
    frame.attrs["versions"] = [version.view for version in versions]
    frame.attrs["reasons"] = _Shared(
        (version.view, dict(zip(index[list(matrix.reasons)], matrix.reasons.values(), strict=True)))
        for version, matrix in zip(versions, matrices, strict=True)
        if matrix.reasons
    )
    return frame


def read_members(store: Store, dataset: str | None, source: SourceChoice) -> pd.DataFrame:
    with store.reading() as db:
        dataset = find_dataset(db, dataset)
        labels = choose_sources(db, dataset, source).get("labels")
        members = members_with_attributes(db, dataset, labels, sequences=True)
    return members.to_pandas().set_index("name")
