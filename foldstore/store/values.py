"""The rows of feature tables."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from foldstore.features.contract import WIDE, Matrix
from foldstore.store.connection import Connection, cursors
from foldstore.store.rows import Ids, among, fetch_ids, insert
from foldstore.store.versions import COLUMNS, FeatureVersion

_VALUES_PER_THREAD = 500_000


def choose_layout(width: int, dtype: DTypeLike = np.float32) -> str:
    """Narrow sets get a column per feature. Wide ones are packed, which is far faster to write."""
    return COLUMNS if width <= WIDE else f">f{np.dtype(dtype).itemsize}"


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
        query = f"select count(*), count(reason) from {version.rows} and {wanted}"
        return db.execute(query).fetchall()[0]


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
        packed = np.ascontiguousarray(values, layout)
        if matrix.reasons:
            # NaN has many bit patterns, and the views know one.
            packed[np.isnan(packed)] = np.nan
        row_type = pa.binary(packed.shape[1] * packed.itemsize)
        columns["packed"] = pa.Array.from_buffers(
            row_type, len(packed), [None, pa.py_buffer(packed)]
        )
    insert(db, f"_values.{version.storage}", columns)


def read_matrix(
    db: Connection, version: FeatureVersion, protein_ids: Sequence[int] | Ids, threads: int = 1
) -> Matrix:
    """A version's values for these proteins, in this order, and NaN for those that it lacks.

    With several threads, it reads only what is committed.
    """
    distinct, inverse = np.unique(np.asarray(protein_ids, np.int64), return_inverse=True)
    width, layout = len(version.columns), version.definition.layout
    # Each is filled along the axis that it is stored by.
    shape = (len(distinct), width)
    values = np.empty(shape, order="F") if layout == COLUMNS else np.empty(shape, layout[1:])
    absent = np.ones(len(distinct), bool)
    reasons: dict[int, str] = {}

    def read(db: Connection, part: Ids) -> None:
        with among(db, part) as wanted:
            query = f"select * exclude (since, until) from {version.rows} and {wanted}"
            for chunk in db.execute(query).to_arrow_reader(8192 if layout == COLUMNS else 512):
                places = np.searchsorted(distinct, chunk[0].to_numpy())
                absent[places] = False
                _place(chunk.columns[2:], layout, values, places)
                if chunk[1].null_count < len(chunk):
                    pairs = zip(places.tolist(), chunk[1].to_pylist(), strict=True)
                    reasons.update({place: reason for place, reason in pairs if reason})

    if (parts := min(threads, values.size // _VALUES_PER_THREAD)) > 1:
        with cursors(db, parts) as own, ThreadPoolExecutor(parts) as pool:
            list(pool.map(read, own, np.array_split(distinct, parts)))
    else:
        read(db, distinct)
    if absent.any():
        values[absent] = np.nan
        reasons |= dict.fromkeys(np.flatnonzero(absent).tolist(), _why_absent(version))
    if np.array_equal(distinct, protein_ids):
        return Matrix(values, reasons)
    rows = np.flatnonzero(np.isin(inverse, list(reasons))).tolist()
    return Matrix(values[inverse], {row: reasons[inverse[row]] for row in rows})


def _place(columns: list[pa.Array], layout: str, values: np.ndarray, places: Ids) -> None:
    in_order = (np.diff(places) == 1).all()
    rows = slice(places[0], places[-1] + 1) if in_order else places
    if layout == COLUMNS:
        for index, column in enumerate(columns):
            values[rows, index] = column.to_numpy()
    else:
        packed = np.frombuffer(columns[0].buffers()[2], layout, len(places) * values.shape[1])
        values[rows] = packed.reshape(len(places), -1)


def _why_absent(version: FeatureVersion) -> str:
    lacking = " or ".join(
        f"{kind} from {source}" for kind, source in version.variant.sources.items()
    )
    if lacking and version.definition.kind == "built-in":
        return f"no {lacking}"
    return f"no row in features.{version.view}"
