"""Tracks as Parquet tables, so that runs, models and bundles keep what they were made from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from foldstore.analysis.gathering import restore
from foldstore.analysis.learning import find_learned
from foldstore.analysis.study import Study
from foldstore.batch import Batch
from foldstore.pipeline.hits import hits_among
from foldstore.store import Store
from foldstore.store.models import read_kept_inputs
from foldstore.tracks import TRACK_TYPES, Track

if TYPE_CHECKING:
    from foldstore.analysis.run import Run
    from foldstore.analysis.training import Model

Tracks: TypeAlias = Mapping[str, Sequence[Track | None]]

_OWN = "tracks"


def as_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", use_dictionary=False, write_statistics=False)
    return sink.getvalue().to_pybytes()


def tabulate_tracks(sequences: Sequence[str], tracks: Tracks) -> pa.Table:
    """A row per protein, and a column such as `torsions.phi` per field. Matrices are flattened."""
    columns, shapes = {"sequence": pa.array(sequences)}, {}
    for kind, each in tracks.items():
        for field in fields(TRACK_TYPES[kind]):
            name = f"{kind}.{field.name}"
            cells = [track and getattr(track, field.name) for track in each]
            for row, cell in enumerate(cells):
                if isinstance(cell, np.ndarray):
                    shapes[name] = cell.shape[1:]
                    cells[row] = cell.tolist() if cell.dtype.kind == "U" else cell.ravel()
            columns[name] = pa.array(cells)
    return pa.table(columns, metadata={"shapes": json.dumps(shapes)})


def parse_tracks(table: pa.Table) -> tuple[list[str], dict[str, list[Any]]]:
    """The sequences and the tracks of a table from `tabulate_tracks`."""
    sequences, shapes = table["sequence"].to_pylist(), json.loads(table.schema.metadata[b"shapes"])

    def read(name: str) -> list[Any]:
        if name not in shapes:
            return table[name].to_pylist()
        arrays = (cell if cell is None else np.array(cell) for cell in table[name].to_numpy())
        return [
            cell
            if cell is None
            else cell.astype(str if cell.dtype == object else cell.dtype).reshape(-1, *shapes[name])
            for cell in arrays
        ]

    tracks = {}
    for kind in dict.fromkeys(name.partition(".")[0] for name in table.column_names[1:]):
        make: Any = TRACK_TYPES[kind]
        rows = zip(*(read(f"{kind}.{field.name}") for field in fields(make)), strict=True)
        tracks[kind] = [None if row[0] is None else make(*row) for row in rows]
    return sequences, tracks


def learned_inputs(study: Study) -> dict[str, pa.Table]:
    """What a study's learned sets read besides sequences and labels: its tracks and references."""
    tables = {}
    if kinds := {kind for each in study.learned for kind in each.inputs} & study.tracks.keys():
        tracks = {kind: study.tracks[kind] for kind in sorted(kinds)}
        tables[_OWN] = tabulate_tracks(study.batch.sequences, tracks)
    for name in study.references.keys() & set(study.features):
        batch = study.references[name]
        pieces = list(batch.pieces(1))
        tracks = {kind: [piece.tracks[kind] for piece in pieces] for kind in batch.tracks}
        tables[name] = tabulate_tracks(batch.sequences, tracks)
    return tables


def with_learned(study: Study, features: Sequence[str], tables: Mapping[str, pa.Table]) -> Study:
    """The study with the learned sets among `features`, and what `learned_inputs` took for them."""
    parsed = {name: parse_tracks(table) for name, table in tables.items()}
    _, tracks = parsed.pop(_OWN, ([], {}))
    references = {name: Batch.of(each[0], *each[1].values()) for name, each in parsed.items()}
    learned = tuple(filter(None, map(find_learned, features)))
    return replace(study, learned=learned, tracks=tracks, references=references)


def pack_inputs(study: Study) -> dict[str, bytes]:
    return {name: as_parquet(table) for name, table in learned_inputs(study).items()}


def pinned_study(store: Store, holder: str, made: "Run | Model") -> Study:
    """The study of a run or a model just as it was, whatever has been loaded or replaced since."""
    with store.reading() as db:
        kept = read_kept_inputs(db, holder)
    if not kept:
        return restore(store, made.origin, made.rows, made.features, made.versions)
    study = restore(store, made.origin, made.rows, list(made.versions), made.versions)
    tables = {name: pq.ParquetFile(pa.BufferReader(data)).read() for name, data in kept.items()}
    study = with_learned(study, made.features, tables)
    if any("hits" in each.inputs for each in study.learned if str(each) not in study.references):
        return replace(study, hits=hits_among(store, study.rows["protein_id"].to_numpy()))
    return study
