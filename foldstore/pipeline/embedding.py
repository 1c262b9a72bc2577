"""Storing what one pass of ESM-2 gives, the embedding and the structure, once for each sequence."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from foldstore.errors import FoldstoreError
from foldstore.features.contract import Matrix
from foldstore.pipeline.catalogue import esm2
from foldstore.pipeline.derive import (
    Derived,
    Maker,
    conclude,
    lacking_tracks,
    read_derived,
    split_by_sequence,
    write_derived,
)
from foldstore.pipeline.jobs import Job, commit_results
from foldstore.pipeline.workers import Workers
from foldstore.predictors.esm.encoder import Encoder
from foldstore.progress import progress
from foldstore.store import Connection, Store
from foldstore.store.datasets import find_dataset, member_ids
from foldstore.store.matrices import read_matrix
from foldstore.store.rows import Ids
from foldstore.store.tracks import StoredTrack, read_batch
from foldstore.store.values import append_rows
from foldstore.store.versions import count_changes, current_version
from foldstore.tracks import Floats, Track

_BLOCK = 5000


@dataclass(frozen=True, eq=False)
class _Result:
    protein_ids: list[int]
    pooled: Floats
    tracks: tuple[Track, ...]


def derive_ss(
    store: Store,
    dataset: str | None,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Derived:
    """Predict states, accessibility and torsions. The embeddings are stored on the way."""
    with store.reading() as db:
        dataset = find_dataset(db, dataset)
        ids = member_ids(db, dataset)
    job = Job(esm2)
    maker = _maker(job)
    if not maker:
        raise FoldstoreError(
            "the structure head was trained on ESM-2 150M, and FOLDSTORE_ESM2 holds other weights"
        )
    computed = embed(store, job, ids, Workers(workers, executor))
    return conclude(store, dataset, maker, computed, {})


def embed(store: Store, job: Job, protein_ids: Ids, workers: Workers) -> int:
    """Embed those of these distinct proteins that are not yet, and return how many they are."""
    maker = _maker(job)
    with store.reading() as db:
        lacking = _lacking(db, job, maker, protein_ids)
    with progress("embedding with ESM-2", len(lacking)) as advance:

        def counted(results: Iterator[_Result]) -> Iterator[_Result]:
            for result in results:
                advance(len(result.protein_ids))
                yield result

        for first in range(0, len(lacking), _BLOCK):
            done = False
            while not done:
                with store.reading() as db:
                    changes = count_changes(db)
                    results = _plan(db, job, maker, lacking[first : first + _BLOCK], workers)
                write = partial(_write, job, maker)
                done = commit_results(store, changes, counted(results), lambda _: 1 << 14, write)
    return len(lacking)


def _encoder(job: Job) -> Encoder:
    return Encoder(str(job.feature_set.parameters["model"]))


def _maker(job: Job) -> Maker | None:
    """What makes the tracks, if the shipped head fits the job's model."""
    method = f"ESM-2 150M with foldstore's structure head, {job.definition.fingerprint[:12]}"
    fits = not job.feature_set.changed and _encoder(job).fits_shipped_weights()
    return Maker(esm2.name, ("ss", "rsa", "torsions"), method) if fits else None


def _lacking(db: Connection, job: Job, maker: Maker | None, ids: Ids) -> Ids:
    without_tracks = lacking_tracks(db, maker, ids, replace=True) if maker else ids[:0]
    return np.union1d(job.lacking(db, ids), without_tracks)


def _plan(
    db: Connection, job: Job, maker: Maker | None, ids: Ids, workers: Workers
) -> Iterator[_Result]:
    """Copy from identical sequences now, and leave the rest to be encoded outside the lock."""
    done, todo = split_by_sequence(
        db, _lacking(db, job, maker, ids), partial(_stored, db, job, maker)
    )
    copies = [_Result(takers, donor.pooled, donor.tracks) for takers, donor in done]
    sequences = read_batch(db, np.array([takers[0] for takers in todo], np.int64)).sequences
    threads = workers.size if len(todo) == 1 and not workers.executor else 1
    encode = partial(_encode, _encoder(job), threads)
    return chain(copies, workers.map(encode, zip(todo, sequences, strict=True)))


def _stored(db: Connection, job: Job, maker: Maker | None, ids: Ids) -> dict[int, _Result]:
    """The results of those of these proteins that have both their embedding and their tracks."""
    version, ids = job.version(db), np.setdiff1d(ids, job.lacking(db, ids))
    tracks: dict[int, tuple[Track, ...]] = dict.fromkeys(ids.tolist(), ())
    if maker:
        made = read_derived(db, maker, ids)
        tracks = {id: tuple(row.track for row in own) for id, own in made.items()}
    rows: Any = read_matrix(db, version, list(tracks)).values if version else []
    return {id: _Result([id], row, tracks[id]) for id, row in zip(tracks, rows, strict=True)}


def _encode(encoder: Encoder, threads: int, task: tuple[list[int], str]) -> _Result:
    [encoding] = encoder.encode([task[1]], threads)
    return _Result(
        task[0], encoding.pooled, encoding.structure.tracks if encoding.structure else ()
    )


def _write(job: Job, maker: Maker | None, db: Connection, results: list[_Result]) -> None:
    pairs = [(id, result) for result in results for id in result.protein_ids]
    matrix = Matrix(np.array([result.pooled for _, result in pairs]), {})
    version = current_version(db, job.variant, job.definition)
    append_rows(db, version, np.array([id for id, _ in pairs]), matrix)
    if maker:
        facts = (maker.source, False, "", maker.method)
        write_derived(db, [StoredTrack(id, *facts, t) for id, each in pairs for t in each.tracks])
