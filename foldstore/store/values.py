"""Which rows a feature table has, and adding more."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from foldstore.features.contract import WIDE, Matrix
from foldstore.store.connection import Connection
from foldstore.store.rows import Ids, among, fetch_ids, insert
from foldstore.store.versions import COLUMNS, FeatureVersion


def choose_layout(width: int, dtype: DTypeLike = np.float32) -> str:
    """Narrow sets get a column per feature. Wide ones get an array, far faster to write."""
    return COLUMNS if width <= WIDE else np.dtype(dtype).name


def held_ids(db: Connection, version: FeatureVersion, protein_ids: Sequence[int] | Ids) -> Ids:
    """Those of these proteins that the version has a row for."""
    with among(db, protein_ids) as wanted:
        return fetch_ids(db, f"select protein_id from {version.rows} and {wanted}")


def lacking_ids(db: Connection, version: FeatureVersion, protein_ids: Ids) -> Ids:
    """Those of these distinct proteins that the version has no row for."""
    with among(db, protein_ids) as wanted:
        query = f"select count(*), coalesce(max(protein_id), 0) from {version.rows} and {wanted}"
        [(held, last)] = db.execute(query).fetchall()
    # Mostly it lacks only the newest, which is known without reading a million ids.
    newer = protein_ids[protein_ids > last]
    if held + len(newer) == len(protein_ids):
        return newer
    return protein_ids[~np.isin(protein_ids, held_ids(db, version, protein_ids))]


def count_rows(db: Connection, version: FeatureVersion, protein_ids: Ids) -> tuple[int, int]:
    """How many of these proteins have a row, and how many of those rows have a NULL."""
    with among(db, protein_ids) as wanted:
        # As a filter, the reason is read only from the row groups that have one.
        rows = f"select count(*) from {version.rows} and {wanted}"
        return db.execute(f"select ({rows}), ({rows} and reason is not null)").fetchall()[0]


def append_rows(db: Connection, version: FeatureVersion, protein_ids: Ids, matrix: Matrix) -> None:
    """Add rows to a latest version, but for those that another process has just added."""
    values, layout = matrix.values, version.definition.layout
    reasons = np.full(len(protein_ids), None)
    reasons[list(matrix.reasons)] = list(matrix.reasons.values())
    new = ~np.isin(protein_ids, held_ids(db, version, protein_ids))
    if not new.all():
        protein_ids, values, reasons = protein_ids[new], values[new], reasons[new]
    columns = {
        "protein_id": protein_ids,
        "since": np.full(len(protein_ids), version.number),
        "reason": pa.array(reasons.tolist(), pa.string()),
    }
    if layout == COLUMNS:
        columns |= {
            f"c{i}": column for i, column in enumerate(np.ascontiguousarray(values.T, float))
        }
    else:
        flat = pa.array(np.ravel(values).astype(layout, copy=False), from_pandas=True)
        columns["packed"] = pa.FixedSizeListArray.from_arrays(flat, values.shape[1])
    insert(db, f"_values.{version.storage}", columns)
