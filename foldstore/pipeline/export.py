"""Writing a dataset, with any features, to a file: a block of rows at a time."""

import os
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldstore.errors import UsageError, unknown_name
from foldstore.features.contract import Matrix
from foldstore.files import replacing
from foldstore.pipeline.materialize import distinct_columns, materialize
from foldstore.pipeline.sets import Sets
from foldstore.progress import progress
from foldstore.store import Store
from foldstore.store.datasets import (
    KINDS,
    SourceChoice,
    choose_sources,
    find_dataset,
    members_with_attributes,
)
from foldstore.store.matrices import read_matrix
from foldstore.store.tracks import having_tracks, read_batch
from foldstore.store.versions import FeatureVersion
from foldstore.text import FORMULA, as_text, count

_BLOCK_VALUES = 8_000_000
_BLOCK_ROWS = 100_000


@dataclass(frozen=True)
class Exported:
    path: Path
    rows: int
    incomplete: int
    """The rows in which a feature is NULL."""

    def __repr__(self) -> str:
        nulls = f", {self.incomplete:,} with NULL (see `null_reason`)" if self.incomplete else ""
        return f"wrote {count(self.rows, 'row')} to {self.path}{nulls}"


class _Rows:
    """The members, and their features or, if there are none, their sequences."""

    def __init__(self, store: Store, members: pa.Table, versions: list[FeatureVersion]) -> None:
        self._store, self._versions = store, versions
        self.columns = [name for own in distinct_columns(versions) for name in own]
        self.incomplete = 0
        # An attribute may have the name of a feature, if the dataset was loaded from an export.
        self.members = members.drop_columns([*{*members.column_names} & {*self.columns}])

    def blocks(self) -> Iterator[tuple[pa.Table, list[Matrix]]]:
        step = min(_BLOCK_ROWS, _BLOCK_VALUES // max(len(self.columns), 1))
        with progress("exporting", len(self.members)) as advance:
            for first in range(0, max(len(self.members), 1), step):
                block = self.members.slice(first, step)
                ids = block["protein_id"].to_numpy()
                with self._store.reading() as db:
                    matrices = [read_matrix(db, version, ids) for version in self._versions]
                    name, texts = (
                        ("null_reason", self._reasons(matrices, len(ids)))
                        if matrices
                        else ("sequence", read_batch(db, ids).sequences)
                    )
                block = block.drop_columns("protein_id")
                yield block.append_column(name, pa.array(texts, pa.string())), matrices
                advance(len(ids))

    def _reasons(self, matrices: list[Matrix], rows: int) -> list[str | None]:
        reasons: list[str | None] = [None] * rows
        for version, matrix in zip(self._versions, matrices, strict=True):
            for row, why in matrix.reasons.items():
                reasons[row] = "; ".join(filter(None, [reasons[row], f"{version.table}: {why}"]))
        self.incomplete += rows - reasons.count(None)
        return reasons

    def tables(self) -> Iterator[pa.Table]:
        for block, matrices in self.blocks():
            columns = (
                each for matrix in matrices for each in np.ascontiguousarray(matrix.values.T)
            )
            features = [pa.array(column, from_pandas=True) for column in columns]
            yield pa.table([*block.columns, *features], [*block.column_names, *self.columns])


def export(
    store: Store,
    dataset: str | None,
    output: str | os.PathLike[str],
    sets: Sets | None = None,
    *,
    source: SourceChoice = None,
    missing: str | None = None,
) -> Exported:
    """Write the members, or only those that lack the input `missing`. The suffix is the format."""
    path = Path(output).expanduser()
    write = _WRITERS.get(path.suffix.lower().removeprefix("."))
    if not write:
        raise UsageError(unknown_name("ending of the output file", path.suffix, _WRITERS))
    if path.resolve() == store.path:
        raise UsageError(f"{output} is the store itself; name another file")
    if sets and write is _write_fasta:
        raise UsageError("a FASTA file cannot hold features; write .parquet, .csv or .npz")
    if missing and missing.lower() not in KINDS:
        raise UsageError(unknown_name("kind of input", missing, KINDS))
    with replacing(path) as draft:
        made = materialize(store, dataset, sets, source=source) if sets else []
        rows = _Rows(store, _members(store, dataset, source, missing), [m.version for m in made])
        written = write(draft, rows)
    return Exported(path, written, rows.incomplete)


def _members(store: Store, dataset: str | None, source: SourceChoice, kind: str | None) -> pa.Table:
    with store.reading() as db:
        dataset = find_dataset(db, dataset)
        sources = choose_sources(db, dataset, source)
        members = members_with_attributes(db, dataset, sources.get("labels"))
        kind = (kind or "").lower()
        if kind == "labels":
            return members.filter(pc.field("class").is_null() & pc.field("fold").is_null())
        if kind in sources:
            ids = members["protein_id"].to_numpy()
            return members.filter(~np.isin(ids, having_tracks(db, ids, {kind: sources[kind]})))
    return members


def _write_parquet(path: Path, rows: _Rows) -> int:
    from pyarrow.parquet import ParquetWriter

    tables = rows.tables()
    first = next(tables)
    texts = first.column_names[: first.num_columns - len(rows.columns)]
    with ParquetWriter(path, first.schema, use_dictionary=texts, write_statistics=texts) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
    return len(rows.members)


def _write_csv(path: Path, rows: _Rows) -> int:
    from pyarrow.csv import WriteOptions, write_csv

    with path.open("wb") as file:
        for index, table in enumerate(rows.tables()):
            safe = pa.table([*map(_as_texts, table.columns)], [*map(as_text, table.column_names)])
            delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
            write_csv(safe, file, WriteOptions(include_header=index == 0, delimiter=delimiter))
    return len(rows.members)


def _as_texts(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if column.type == pa.string() and pc.any(pc.match_substring_regex(column, FORMULA)).as_py():
        return pa.array([*map(as_text, column.to_pylist())], pa.string())
    return column


def _write_npz(path: Path, rows: _Rows) -> int:
    """The matrix is `X`, its column names `columns`, and the rest are arrays of text."""
    shape, blocks = (len(rows.members), len(rows.columns)), []
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("X.npy", "w", force_zip64=True) as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            for block, matrices in rows.blocks():
                blocks.append(block)
                if matrices:
                    file.write(np.hstack([each.values for each in matrices], dtype="<f8").tobytes())
        texts = pa.concat_tables(blocks)
        for name in ("columns", *texts.column_names):
            values = rows.columns if name == "columns" else texts[name].to_pylist()
            with archive.open(f"{name.replace('/', '_')}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.array([each or "" for each in values], str))
    return len(rows.members)


def _write_fasta(path: Path, rows: _Rows) -> int:
    seen: set[str] = set()
    with path.open("w", encoding="utf-8") as file:
        for block, _ in rows.blocks():
            for name, sequence in zip(
                *block.select(["name", "sequence"]).to_pydict().values(), strict=True
            ):
                if name not in seen:
                    seen.add(name)
                    file.write(f">{name}\n{sequence}\n")
    return len(seen)


_WRITERS: dict[str, Callable[[Path, _Rows], int]] = {
    "parquet": _write_parquet,
    "csv": _write_csv,
    "tsv": _write_csv,
    "npz": _write_npz,
    "fasta": _write_fasta,
    "fa": _write_fasta,
}
