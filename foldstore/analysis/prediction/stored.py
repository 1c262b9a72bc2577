"""Predicting with a store: for one of its datasets, or by one of its models."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from foldstore.analysis.prediction import shipped
from foldstore.analysis.prediction.inputs import (
    Given,
    PathLike,
    cut_domains,
    read_proteins,
    read_records,
)
from foldstore.analysis.prediction.results import Predictions, Row, warn
from foldstore.errors import FoldstoreError, UsageError
from foldstore.pipeline.catalogue import esm2
from foldstore.pipeline.embedding import embed
from foldstore.pipeline.jobs import Job
from foldstore.pipeline.load import load_records
from foldstore.pipeline.loading import Loading
from foldstore.pipeline.workers import Workers
from foldstore.predictors.esm import WEIGHTS
from foldstore.predictors.esm.classifier import classify
from foldstore.predictors.esm.encoder import Encoding
from foldstore.predictors.esm.structure import PredictedStructure
from foldstore.records import Entry, Match, Record, Reject
from foldstore.store import Store
from foldstore.store.datasets import SourceChoice, find_dataset, member_names
from foldstore.store.matrices import read_matrix
from foldstore.store.models import Answer, read_answers, write_answers
from foldstore.store.rows import Ids
from foldstore.store.tracks import read_batch, read_tracks
from foldstore.text import count

if TYPE_CHECKING:
    from foldstore.analysis.prediction.trained import Predictor

INPUT = "input"
"""The dataset that files are loaded into, and so the source of those that name no program."""

_CHUNK = 2_000
_MARK = "\t"
"""No name has it, so what follows it can keep apart the records that share a name."""


def predict_with_store(
    result: Predictions,
    path: PathLike | None,
    given: Given,
    dataset: str | None,
    model: str | None,
    domains: PathLike | None,
    source: SourceChoice,
    workers: int | None,
) -> None:
    store, pool = Store(path), Workers(workers)
    if given:
        proteins, dataset = read_proteins(given, result), ""
    elif dataset is None and not store.path.exists():
        raise UsageError("name a file of sequences, or a dataset with --dataset")
    else:
        with store.reading() as db:
            dataset = find_dataset(db, dataset)
        proteins = _members_as_entries(store, dataset)
    if model is None and domains is None:
        result.start(("name", *shipped.COLUMNS), _by_shipped(store, dataset, pool))
    elif model is None:
        result.start(*shipped.predict(proteins, domains, result, workers))
    else:
        from foldstore.analysis.prediction.trained import Predictor

        predictor = Predictor(store, model, source, pool)
        if domains is not None:
            rows = _for_domains(predictor, cut_domains(proteins, domains, result), result)
        elif given:
            rows = _for_records(predictor, read_records(given), result)
        else:
            rows = _by_trained(store, dataset, predictor, result)
        result.start(("name", *["range"] * (domains is not None), *predictor.columns), rows)


def _members(store: Store, dataset: str) -> dict[int, str]:
    """Each protein's name, in the order of loading."""
    with store.reading() as db:
        return dict(zip(*member_names(db, dataset).to_pydict().values(), strict=True))


def _chunks(ids: Iterable[int], size: int = _CHUNK) -> list[Ids]:
    every = np.fromiter(ids, np.int64)
    return [every[start : start + size] for start in range(0, len(every), size)]


def _members_as_entries(store: Store, dataset: str) -> Iterator[Entry]:
    names = _members(store, dataset)
    for ids in _chunks(names):
        with store.reading() as db:
            sequences = read_batch(db, ids).sequences
        yield from map(Entry, map(names.__getitem__, ids.tolist()), sequences)


def _resume(
    store: Store,
    dataset: str,
    model: str,
    ids: Ids,
    bases: Sequence[str],
    answer: Callable[[Ids], list[dict[str, Any]]],
) -> list[dict[str, Any]]:
    """The saved answers that still hold, and for the other rows new ones, which are saved."""
    with store.reading() as db:
        saved = read_answers(db, dataset, model, ids)
    keys = list(zip(ids.tolist(), bases, strict=True))
    stale = [row for row, key in enumerate(keys) if key not in saved]
    if stale:
        new = dict(zip([keys[row] for row in stale], answer(np.array(stale)), strict=True))
        with store.writing() as db:
            write_answers(db, dataset, model, [Answer(*key, cells) for key, cells in new.items()])
        saved |= new
    return [saved[key] for key in keys]


def _by_shipped(store: Store, dataset: str, workers: Workers) -> Iterator[Row]:
    names, job = _members(store, dataset), Job(esm2)
    digest = hashlib.sha256(shipped.shipped_encoder().fingerprint().encode())
    for file in sorted(WEIGHTS.iterdir()):
        digest.update(file.read_bytes())
    embed(store, job, np.array(sorted(names), np.int64), workers)
    for ids in _chunks(names):
        answers = _resume(
            *(store, dataset, shipped.NAME, ids, [digest.hexdigest()[:16]] * len(ids)),
            lambda rows, ids=ids: _classify_stored(store, job, ids[rows]),  # type: ignore[misc]
        )
        yield from ((names[id], *each.values()) for id, each in zip(ids, answers, strict=True))


def _classify_stored(store: Store, job: Job, ids: Ids) -> list[dict[str, Any]]:
    with store.reading() as db:
        sequences = read_batch(db, ids).sequences
        distinct = dict(zip(sequences, ids.tolist(), strict=True))
        own, version = list(distinct.values()), job.version(db)
        tracks: list[dict[int, Any]] = [
            {row.protein_id: row.track for row in read_tracks(db, kind, own, esm2.name)}
            for kind in ("ss", "rsa", "torsions")
        ]
        if not version or any(len(each) < len(own) for each in tracks):
            raise FoldstoreError("another process changed the embeddings meanwhile; run this again")
        pooled = read_matrix(db, version, own).values
    encodings = [
        Encoding(row, PredictedStructure(*(each[id] for each in tracks)))
        for id, row in zip(own, pooled, strict=True)
    ]
    cells = dict(
        zip(distinct, map(shipped.as_cells, classify(list(distinct), encodings)), strict=True)
    )
    return [dict(zip(shipped.COLUMNS, cells[sequence], strict=True)) for sequence in sequences]


def _by_trained(
    store: Store, dataset: str, predictor: "Predictor", account: Predictions
) -> Iterator[Row]:
    """Rows for a dataset. They are saved if it is in the model's own store."""
    names, read = _members(store, dataset), predictor.prepare(store, dataset)
    unanswered = 0
    # Each chunk opens the store three times, so narrow sets go in larger ones.
    for ids in _chunks(names, _CHUNK * (10 if predictor.is_narrow else 1)):
        values = read(ids)
        answers = (
            _resume(store, dataset, predictor.model.name, ids, values.hashes(), values.answer)
            if store is predictor.store
            else values.answer(np.arange(len(ids)))
        )
        unanswered += sum(each["predicted"] is None for each in answers)
        yield from ((names[id], *each.values()) for id, each in zip(ids, answers, strict=True))
    if unanswered:
        account.failures += unanswered
        warn(f"no prediction for {count(unanswered, 'protein')}; the column note says why")


def _for_records(
    predictor: "Predictor", records: Iterable[tuple[str, Record]], account: Predictions
) -> Iterator[Row]:
    """Match sequences, profiles and structures as `load` does, in a store that is thrown away."""
    with TemporaryDirectory(prefix="foldstore-") as folder:
        scratch = Store(Path(folder, "input.duckdb"))
        loaded = load_records(scratch, _unlabelled(records, account), Loading(INPUT), quiet=True)
        for file, record, reason in loaded.rejects:
            account.refuse(file, record, reason.partition("; take the new one with")[0])
        if _members(scratch, INPUT):
            for name, *cells in _by_trained(scratch, INPUT, predictor, account):
                yield name.partition(_MARK)[0], *cells


def _unlabelled(
    records: Iterable[tuple[str, Record]], account: Predictions
) -> Iterator[tuple[str, Record]]:
    """The good records, with nothing that could make one sequence record contradict another."""
    for file, own in groupby(records, itemgetter(0)):
        uses: Counter[str] = Counter()
        for _, record in own:
            if isinstance(record, Reject):
                account.refuse(file, record.record, record.reason)
            elif isinstance(record, Entry) and record.match == Match.DECLARES:
                name = record.name + f"{_MARK}{uses[record.name]}" * (record.name in uses)
                uses[record.name] += 1
                yield file, replace(record, name=name, label=None, split=None, attributes=())
            else:
                yield file, record


def _for_domains(
    predictor: "Predictor", domains: Iterable[tuple[str, str, str]], account: Predictions
) -> Iterator[Row]:
    if others := [kind for kind, source in predictor.model.inputs.items() if source != esm2.name]:
        raise UsageError(
            f"--domains cuts only sequences, and model {predictor.model.name} also reads "
            f"{', '.join(others)}; give it those of each domain as files"
        )
    regions = []

    def entries() -> Iterator[tuple[str, Record]]:
        for name, region, sequence in domains:
            regions.append(region)
            yield "domains", Entry(name, sequence)

    for index, (name, *cells) in enumerate(_for_records(predictor, entries(), account)):
        yield name, regions[index], *cells
