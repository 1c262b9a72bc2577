"""Reading a feature table into a matrix."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from foldstore.features.contract import Matrix
from foldstore.store.connection import Connection, in_parallel
from foldstore.store.rows import Ids, among, within
from foldstore.store.versions import COLUMNS, FeatureVersion

_MANY_VALUES = 500_000
_MOST_THREADS = 8
_STRIP = 16
"""How many columns one query of a large read takes."""


def read_matrix(
    db: Connection, version: FeatureVersion, protein_ids: Sequence[int] | Ids, threads: int = 0
) -> Matrix:
    """A version's values for these proteins, in this order, and NaN for those that it lacks.

    A large read may be shared among `threads`, which see only what is committed.
    """
    ids = np.asarray(protein_ids, np.int64)
    if (np.diff(ids) > 0).all():
        return _Reader(version, ids).read(db, threads)
    distinct, inverse = np.unique(ids, return_inverse=True)
    matrix = _Reader(version, distinct).read(db, threads)
    rows = np.flatnonzero(np.isin(inverse, list(matrix.reasons))).tolist()
    return Matrix(matrix.values[inverse], {row: matrix.reasons[inverse[row]] for row in rows})


class _Reader:
    """Fills one matrix, for ascending ids, from queries that may run side by side."""

    def __init__(self, version: FeatureVersion, ids: Ids) -> None:
        self.version, self.ids, self.layout = version, ids, version.definition.layout
        self.packed = self.layout != COLUMNS
        shape = (len(ids), len(version.columns))
        # It is filled along the axis that it is stored by.
        self.values = np.empty(shape, self.layout) if self.packed else np.empty(shape, order="F")
        self.absent = np.ones(len(ids), bool)
        self.reasons: dict[int, str] = {}

    def read(self, db: Connection, threads: int) -> Matrix:
        if threads and self.values.size > _MANY_VALUES:
            self._read_pieces(db, min(threads, _MOST_THREADS))
        else:
            with among(db, self.ids) as wanted:
                self._read_piece(db, wanted, range(self.values.shape[1]))
        if self.absent.any():
            self.values[self.absent] = np.nan
            places = np.flatnonzero(self.absent).tolist()
            self.reasons |= dict.fromkeys(places, _why_absent(self.version))
        return Matrix(self.values, dict(sorted(self.reasons.items())))

    def _read_pieces(self, db: Connection, threads: int) -> None:
        """Read in pieces that need little memory, which DuckDB is then made to use again."""
        columns = range(self.values.shape[1])
        if self.packed:
            parts, strips = np.array_split(self.ids, min(threads, len(self.ids))), [columns]
        else:
            step = min(_STRIP, -(-len(columns) // threads))
            parts, strips = [self.ids], [columns[first : first + step] for first in columns[::step]]
        pieces = [(within(part), strip) for part in parts for strip in strips]
        # A scan holds a block for each column, or a few vectors of 2,048 arrays.
        memory = 16 * 2**20 + self.packed * 4 * 2048 * self.values[0].nbytes
        in_parallel(db, lambda own, piece: self._read_piece(own, *piece), pieces, threads, memory)

    def _read_piece(self, db: Connection, wanted: str, columns: range) -> None:
        names = ["packed"] if self.packed else [f"c{index}" for index in columns]
        names += ["reason"] * (columns.start == 0)
        query = f"select protein_id, {', '.join(names)} from {self.version.rows} and {wanted}"
        for chunk in db.execute(query).to_arrow_reader(512 if self.packed else 8192):
            chunk, rows = self._locate(chunk)
            if self.packed:
                flat = chunk["packed"].flatten().to_numpy(zero_copy_only=False)
                self.values[rows] = flat.reshape(-1, len(columns))
            else:
                for index, column in zip(columns, chunk.columns[1:], strict=False):
                    self.values[rows, index] = column.to_numpy()
            if columns.start == 0:
                self._note(rows, chunk["reason"])

    def _locate(self, chunk: pa.RecordBatch) -> tuple[pa.RecordBatch, slice | Ids]:
        """The chunk's wanted rows, and where they go."""
        ids = chunk[0].to_numpy()
        first = int(np.searchsorted(self.ids, ids[0]))
        if np.array_equal(ids, self.ids[first : first + len(ids)]):
            return chunk, slice(first, first + len(ids))
        places = np.searchsorted(self.ids, ids)
        wanted = self.ids[places] == ids
        return chunk if wanted.all() else chunk.filter(wanted), places[wanted]

    def _note(self, rows: slice | Ids, reasons: pa.Array) -> None:
        self.absent[rows] = False
        if reasons.null_count < len(reasons):
            pairs = zip(np.r_[rows].tolist(), reasons.to_pylist(), strict=True)
            self.reasons.update({place: reason for place, reason in pairs if reason})


def _why_absent(version: FeatureVersion) -> str:
    lacking = " or ".join(
        f"{kind} from {source}" for kind, source in version.variant.sources.items()
    )
    if lacking and version.definition.kind == "built-in":
        return f"no {lacking}"
    return f"no row in features.{version.view}"
