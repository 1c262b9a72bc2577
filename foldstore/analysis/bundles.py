"""A run's evidence as one file, for those who have no access to the store."""

import os
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldstore.analysis.archives import Archive, open_archive, write_archive
from foldstore.analysis.display import as_json
from foldstore.analysis.evidence import Evidence, SetRecord, collect_evidence, find_run
from foldstore.analysis.gathering import COLUMNS
from foldstore.analysis.kept import learned_inputs, parse_tracks, tabulate_tracks, with_learned
from foldstore.analysis.run import Run
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Block, Origin, Study
from foldstore.batch import track_fields
from foldstore.errors import UsageError
from foldstore.loaders.limits import SEQUENCE_LENGTH
from foldstore.predictors.hits import Hits
from foldstore.store import Store

_ANSWERS = ["repeat", "fold", "row", "predicted", "probability", "copy"]
_ALIGNMENTS = {"links": "near_copies.parquet", "hits": "alignments.parquet"}


def bundle(store: Store, run: "int | str | Run", output: str | os.PathLike[str] | None) -> Path:
    """Write a run's bundle, by default as run-N.zip."""
    found = find_run(store, run)
    path = Path(output or f"run-{found.run_id}.zip").expanduser()
    if path.resolve() == store.path:
        raise UsageError(f"{path} is the store; name another --output")
    write_archive(path, _files(collect_evidence(store, found)))
    return path


def _files(evidence: Evidence) -> Iterator[tuple[str, Any]]:
    run, study = evidence.run, evidence.study
    yield "proteins.parquet", _table(study.rows[COLUMNS])
    yield "folds.parquet", _table(run.fold_table)
    yield "predictions.parquet", _table(run.predictions)
    sets: dict[str, dict[str, Any]] = {}
    for block in study.blocks:
        file = f"features/{block.version}.parquet"
        if all(each["file"] != file for each in sets.values()):
            columns = [study.rows["name"], *np.ascontiguousarray(block.values.T)]
            yield file, pa.table(columns, ["name", *block.columns])
        sets[block.name] = {"file": file, **asdict(evidence.sets[block.name])}
    tables = {
        "inputs": {
            source: tabulate_tracks(study.batch.sequences, tracks)
            for source, tracks in evidence.inputs.items()
        },
        "learned_inputs": learned_inputs(study),
    }
    # Sources and sets have users' names, which need not suit a file.
    places: dict[str, dict[str, str]] = {folder: {} for folder in tables}
    for folder, each in tables.items():
        for number, name in enumerate(sorted(each), 1):
            places[folder][name] = f"{folder}/{number}.parquet"
            yield places[folder][name], each[name]
    for name, file in _ALIGNMENTS.items():
        hits = getattr(study, name)
        yield file, pa.table({each.name: getattr(hits, each.name) for each in fields(hits)})
    record = {
        "run_id": run.run_id,
        "created": run.created and run.created.isoformat(),
        "scores": {"n": run.scores.n, **run.scores.summary()},
        "origin": asdict(run.origin),
        "settings": run.settings.to_dict(),
        "chosen": run.chosen,
        "libraries": run.libraries,
        "features": run.features,
        "sets": sets,
        "learned_sets": {str(each): each.description for each in study.learned},
        **places,
    }
    yield "run.json", as_json(record)


def _table(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()


def read_bundle(path: Path) -> Evidence:
    """Read a bundle as data alone, and refuse one whose parts do not fit together."""
    with open_archive(path) as archive:
        record = archive.json("run.json")
        rows, answers = (
            archive.table(f"{name}.parquet").select(columns).to_pandas(ignore_metadata=True)
            for name, columns in (("proteins", COLUMNS), ("predictions", _ANSWERS))
        )
        files = {name: each.pop("file") for name, each in record["sets"].items()}
        sets = {name: SetRecord(**each) for name, each in record["sets"].items()}
        run = Run(
            Origin(**record["origin"]),
            replace(Settings(**record["settings"]), estimator=None),
            tuple(record["features"]),
            {name: each.version for name, each in sets.items()},
            rows.drop(columns="sequence"),
            answers.sort_values(["repeat", "row"], ignore_index=True),
            record["chosen"],
            dict(record["libraries"]),
            int(record["run_id"]),
            datetime.fromisoformat(record["created"]),
        )
        blocks = tuple(_block(archive.table(files[k]), k, each.version) for k, each in sets.items())
        hits = {name: _hits(archive, file, len(rows)) for name, file in _ALIGNMENTS.items()}
        study = with_learned(
            replace(Study(rows, blocks, origin=run.origin), **hits),  # type: ignore[arg-type]
            run.features,
            {name: archive.table(file) for name, file in record["learned_inputs"].items()},
        )
        inputs = {k: parse_tracks(archive.table(file))[1] for k, file in record["inputs"].items()}
        evidence = Evidence(run, study, sets, inputs)
        _check(evidence, archive.table("folds.parquet"))
        return evidence


def _block(table: pa.Table, name: str, version: str) -> Block:
    values = np.array([column.to_numpy() for column in table.columns[1:]]).T
    _require(values.dtype.kind == "f" and np.isfinite(values).all(), f"the values of {name}")
    return Block(name, table.column_names[1:], values, version)


def _hits(archive: Archive, file: str, rows: int) -> Hits:
    table, empty = archive.table(file), Hits.empty()
    names = [each.name for each in fields(Hits)]
    hits = Hits(*(table[name].to_numpy().astype(getattr(empty, name).dtype) for name in names))
    _require(np.isin([hits.query, hits.target], np.arange(rows)).all(), f"the rows of {file}")
    return hits


def _check(evidence: Evidence, folds: pa.Table) -> None:
    run, study = evidence.run, evidence.study
    size, answers, sequences = len(study), run.answers, study.rows["sequence"]
    _require(study.features == run.features and len(run.features) > 0, "the feature sets")
    _require(all(len(block.values) == size for block in study.blocks), "the rows of the features")
    _require(sequences.str.fullmatch("[A-Z]+").all(), "the sequences")
    _require(sequences.str.len().max() <= SEQUENCE_LENGTH, "the lengths of the sequences")
    _require(study.rows[["name", "label", "group"]].notna().all(axis=None), "the labels")
    _require(study.rows["group"].dtype.kind == "i", "the groups")
    for tracks in (study.tracks, *evidence.inputs.values()):
        for each in tracks.values():
            for track, sequence in zip(each, sequences, strict=True):
                given = (v for v in track_fields(track).values() if v is not None) if track else ()
                _require(all(len(values) == len(sequence) for values in given), "the inputs")
    _require(
        answers["row"].between(0, size - 1).all()
        and answers["fold"].between(1, size).all()
        and set(answers["repeat"]) == set(range(1, run.settings.repeats + 1))
        and not answers.duplicated(["repeat", "row"]).any()
        and (answers["predicted"].dtype.kind == "f") == run.numeric
        and (run.numeric or answers["predicted"].isin(study.labels).all()),
        "the predictions",
    )
    _require(_table(run.fold_table).to_pydict() == folds.to_pydict(), "the folds")


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} do not fit the run")
