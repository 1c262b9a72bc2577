"""Computing the rows that feature tables lack."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from foldstore.batch import Batch
from foldstore.features.catalogue import builtin_sets
from foldstore.features.contract import FeatureSet, Matrix, Value
from foldstore.pipeline.catalogue import esm2
from foldstore.pipeline.jobs import Job, commit_results
from foldstore.pipeline.workers import Workers
from foldstore.progress import progress
from foldstore.store import Connection, Store
from foldstore.store.proteins import read_lengths
from foldstore.store.rows import Ids
from foldstore.store.tracks import having_tracks, read_batch
from foldstore.store.values import append_rows
from foldstore.store.versions import count_changes, current_version, latest_versions

_TASK_RESIDUES = 400_000
_TASK_VALUES = 4_000_000
_TASKS_PER_READ = 8


@dataclass(frozen=True, eq=False)
class _Task:
    jobs: tuple[int, ...]
    protein_ids: Ids
    batch: Batch
    sets: list[FeatureSet | tuple[str, Mapping[str, Value]]]
    """A built-in set travels to a worker as its name and parameters."""


_Result = tuple[tuple[int, ...], Ids, list[Matrix]]


def fill(store: Store, jobs: Sequence[Job], protein_ids: Ids, workers: Workers) -> list[int]:
    """Give each of these distinct proteins that has the inputs a row. Count each job's new rows."""
    computed: Counter[Job] = Counter()
    # A definition may need a download, which must not happen under the lock.
    plain = [job for job in jobs if job.definition and job.feature_set.name != esm2.name]
    while plain and not _fill_once(store, plain, protein_ids, workers.for_one_writer(), computed):
        pass
    for job in jobs:
        if job not in plain:
            from foldstore.pipeline.embedding import embed

            computed[job] = embed(store, job, protein_ids, workers)
    return [computed[job] for job in jobs]


def refresh(store: Store, protein_ids: Sequence[int]) -> None:
    """Compute replaced proteins again, for the built-in tables that a replacement has renewed."""
    with store.reading() as db:
        renewed = [each for each in latest_versions(db) if each.number > 1]
    jobs = [
        Job(builtin_sets()[variant.name].configure(**variant.parameters), variant.sources)
        for variant in (each.variant for each in renewed if each.definition.kind == "built-in")
        if variant.name in builtin_sets()
    ]
    fill(store, jobs, np.array(protein_ids, np.int64), Workers())


def _fill_once(
    store: Store, jobs: Sequence[Job], protein_ids: Ids, workers: Workers, computed: Counter[Job]
) -> bool:
    with store.reading() as db:
        changes = count_changes(db)
        lacking = [having_tracks(db, job.lacking(db, protein_ids), job.sources) for job in jobs]
        empty = [job for job, ids in zip(jobs, lacking, strict=True) if not len(ids)]
        unmade = [job for job in empty if not job.version(db)]
        # Jobs that need the same inputs of the same proteins share their batches.
        shares: dict[tuple[str, bytes], list[int]] = defaultdict(list)
        for index, (job, ids) in enumerate(zip(jobs, lacking, strict=True)):
            if len(ids):
                shares[job.variant.key[-1], ids.tobytes()].append(index)
        plans = [
            (tuple(s), lacking[s[0]], read_lengths(db, lacking[s[0]])) for s in shares.values()
        ]
    if unmade:
        with store.writing() as db:
            for job in unmade:
                current_version(db, job.variant, job.definition)
    tasks = (task for plan in plans for task in _tasks(store, jobs, *plan, workers.size))
    with progress("computing features", sum(len(plan[1]) for plan in plans)) as advance:

        def results() -> Iterator[_Result]:
            for result in workers.map(_compute, tasks):
                advance(len(result[1]))
                yield result

        return commit_results(store, changes, results(), _weigh, partial(_write, jobs, computed))


def _tasks(
    store: Store, jobs: Sequence[Job], chosen: tuple[int, ...], ids: Ids, lengths: Ids, workers: int
) -> Iterator[_Task]:
    sets = [jobs[index].feature_set for index in chosen]
    travelling = [
        (each.name, each.changed) if each.name in builtin_sets() else each for each in sets
    ]
    width = sum(len(each.columns) for each in sets)
    load = np.cumsum(np.maximum(lengths / _TASK_RESIDUES, width / _TASK_VALUES))
    if 0.1 < load[-1] < workers:
        load *= min(workers / load[-1], 20) * 0.999
    parts = np.split(ids, np.flatnonzero(np.diff(load.astype(int))) + 1)
    for first in range(0, len(parts), _TASKS_PER_READ):
        block = parts[first : first + _TASKS_PER_READ]
        with store.reading() as db:
            batches = [read_batch(db, part, jobs[chosen[0]].sources) for part in block]
        for part, batch in zip(block, batches, strict=True):
            yield _Task(chosen, part, batch, travelling)


def _compute(task: _Task) -> _Result:
    sets = [
        builtin_sets()[each[0]].configure(**each[1]) if isinstance(each, tuple) else each
        for each in task.sets
    ]
    return task.jobs, task.protein_ids, [each.compute(task.batch) for each in sets]


def _weigh(result: _Result) -> int:
    return sum(matrix.values.nbytes for matrix in result[2])


def _write(
    jobs: Sequence[Job], computed: Counter[Job], db: Connection, results: list[_Result]
) -> None:
    parts: dict[Job, list[tuple[Ids, Matrix]]] = defaultdict(list)
    for chosen, protein_ids, own in results:
        for index, matrix in zip(chosen, own, strict=True):
            parts[jobs[index]].append((protein_ids, matrix))
    for job in sorted(parts, key=jobs.index):
        ids, matrices = zip(*parts[job], strict=True)
        starts = np.cumsum([0, *map(len, ids)]).tolist()
        pairs = zip(starts, matrices, strict=False)
        reasons = {start + row: why for start, each in pairs for row, why in each.reasons.items()}
        whole = Matrix(np.concatenate([each.values for each in matrices]), reasons)
        append_rows(
            db, current_version(db, job.variant, job.definition), np.concatenate(ids), whole
        )
        computed[job] += starts[-1]
