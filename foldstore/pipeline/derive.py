"""Deriving tracks: once for each distinct sequence or structure, where they are missing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import TypeAlias, TypeVar

import numpy as np

from foldstore.batch import Batch
from foldstore.errors import FoldstoreError
from foldstore.pipeline.jobs import commit_results
from foldstore.pipeline.workers import Workers, in_chunks
from foldstore.progress import progress
from foldstore.store import Connection, Store
from foldstore.store.datasets import (
    Standing,
    choose_sources,
    find_dataset,
    is_observed,
    member_ids,
    remember_source,
)
from foldstore.store.proteins import find_twins, read_names
from foldstore.store.removal import retire_tracks
from foldstore.store.rows import Ids
from foldstore.store.tracks import (
    StoredTrack,
    delete_tracks,
    having_tracks,
    read_batch,
    read_tracks,
    same_origin,
    track_facts,
    write_tracks,
)
from foldstore.store.versions import count_changes
from foldstore.text import count, printable, some
from foldstore.tracks import Track

T = TypeVar("T")
Outcome: TypeAlias = tuple[Track, ...] | str
"""A protein's tracks, or the reason why it has none."""

_MADE = "(method, origin)"
_UNITS_PER_READ = 2000
_RESIDUES_PER_TASK = 30_000


@dataclass(frozen=True)
class Maker:
    """What derived tracks record of where they come from."""

    source: str
    kinds: tuple[str, ...]
    method: str
    """The program and all settings that decide its results."""
    inputs: Mapping[str, str] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True)
class Derivation(Maker):
    compute: Callable[[Batch], Sequence[Outcome]]
    """It gets one distinct sequence or, if it has inputs, all the parts of one structure."""


@dataclass(frozen=True)
class Derived:
    """The account of a `derive`."""

    dataset: str
    source: str
    kinds: tuple[str, ...]
    proteins: int
    covered: int
    """The proteins that now have the tracks."""
    computed: int
    failures: Mapping[str, str]
    """The reason for each protein that has none, by name."""
    is_default: bool
    """Whether the dataset remembers this source."""

    def __repr__(self) -> str:
        lines = [
            f"{self.dataset}: {', '.join(self.kinds)} from {self.source} for {self.covered:,} of "
            f"{count(self.proteins, 'protein')}, {self.computed:,} computed"
        ]
        if not self.is_default:
            lines.append(
                f"  the dataset keeps its own source; use this with --source {self.source}"
            )
        by_reason = defaultdict(list)
        for name, reason in self.failures.items():
            by_reason[reason].append(name)
        lines += [f"  {printable(why)}: {some(names)}" for why, names in [*by_reason.items()][:10]]
        return "\n".join(lines)


@dataclass(frozen=True)
class _Unit:
    """Proteins that are computed together, and for each the proteins that take its result."""

    read: list[int]
    takers: list[list[int]]
    origin: str = ""
    observed: bool = False


def derive(
    store: Store,
    dataset: str | None,
    derivation: Derivation,
    *,
    replace: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Derived:
    """Give the dataset's proteins these tracks. With `replace`, renew those of other settings."""
    failures: dict[int, str] = {}
    computed: list[int] = []
    while True:
        with store.reading() as db:
            dataset = find_dataset(db, dataset)
            ids, changes = member_ids(db, dataset), count_changes(db)
            lacking = lacking_tracks(db, derivation, ids, replace)
            units, copies = _plan(db, derivation, lacking, failures)
        with progress(f"deriving {derivation.source}", len(units)) as advance:
            results = _run(store, derivation, units, Workers(workers, executor), failures, advance)

            def write(db: Connection, chunk: list[list[StoredTrack]]) -> None:
                rows = [row for each in chunk for row in each]
                write_derived(db, rows)
                computed.extend(row.protein_id for row in rows)

            chunks = chain([copies] if copies else [], results)
            if commit_results(store, changes, chunks, lambda rows: 20_000 * len(rows), write):
                return conclude(store, dataset, derivation, len(set(computed)), failures)


def lacking_tracks(db: Connection, maker: Maker, ids: Ids, replace: bool) -> Ids:
    """The proteins that have no track from the source, or one that is to be replaced."""
    made = track_facts(db, maker.kinds[0], maker.source, ids, _MADE)
    origins = dict.fromkeys(made, "")
    for kind, source in maker.inputs.items():
        origins = track_facts(db, kind, source, np.array(list(made), np.int64), "origin")
    others = [id for id, origin in origins.items() if _is_outdated(made[id], maker.method, origin)]
    if others and not replace:
        method = made[others[0]][0]
        how = "from other coordinates" if method == maker.method else f"in another way ({method})"
        raise FoldstoreError(
            f"source {maker.source} was derived {how} for {count(len(others), 'protein')} of this "
            "dataset; keep both with --name SOURCE, or derive them again with --replace"
        )
    return ids[~np.isin(ids, list(made.keys() - others))]


def _is_outdated(made: tuple[str | None, str], method: str | None, origin: str) -> bool:
    """A track that was loaded has no method, and stays."""
    return made[0] is not None and made != (method, origin)


def split_by_sequence(
    db: Connection, lacking: Ids, read: Callable[[Ids], Mapping[int, T]]
) -> tuple[list[tuple[list[int], T]], list[list[int]]]:
    """Group proteins by sequence: those that can copy a twin's result, with it, and the rest.

    `read` gives the stored results of some proteins, for those that have one.
    """
    wanted, groups = set(lacking.tolist()), find_twins(db, lacking)
    stored = read(np.array([id for twins in groups for id in twins if id not in wanted], np.int64))
    done, todo = [], []
    for twins in groups:
        takers = [id for id in twins if id in wanted]
        if donors := [id for id in twins if id in stored]:
            done.append((takers, stored[donors[0]]))
        else:
            todo.append(takers)
    return done, todo


def read_derived(db: Connection, maker: Maker, ids: Ids) -> dict[int, list[StoredTrack]]:
    """The tracks that the maker has made, in its present way, for the proteins that have all."""
    made = defaultdict(list)
    for kind in maker.kinds:
        for row in read_tracks(db, kind, ids.tolist(), maker.source):
            if row.method == maker.method:
                made[row.protein_id].append(row)
    return {id: rows for id, rows in made.items() if len(rows) == len(maker.kinds)}


def write_derived(db: Connection, rows: Sequence[StoredTrack]) -> None:
    """Add tracks of one source, in the place of those that were derived in another way."""
    for kind in dict.fromkeys(row.track.kind for row in rows):
        own = {row.protein_id: row for row in rows if row.track.kind == kind}
        source = rows[0].source
        made = track_facts(db, kind, source, np.array(list(own)), _MADE)
        if outdated := [
            id for id in made if _is_outdated(made[id], own[id].method, own[id].origin)
        ]:
            delete_tracks(db, kind, source, outdated)
            retire_tracks(db, {(kind, source): outdated})
        kept = made.keys() - outdated
        write_tracks(db, [row for id, row in own.items() if id not in kept])


def conclude(
    store: Store, dataset: str, derivation: Maker, computed: int, failures: Mapping[int, str]
) -> Derived:
    """Let the dataset remember the source, and give the account."""
    source, kinds = derivation.source, derivation.kinds
    with store.writing() as db:
        ids = member_ids(db, dataset)
        covered = len(having_tracks(db, ids, {kinds[0]: source}))
        observed = is_observed(db, dataset, {kinds[0]: source})
        for kind in kinds if covered else ():
            remember_source(
                db, dataset, kind, source, Standing.OBSERVED if observed else Standing.OWN
            )
        is_default = choose_sources(db, dataset).get(kinds[0], source) == source
        named = {name: failures[id] for id, name in read_names(db, list(failures)).items()}
    return Derived(dataset, source, kinds, len(ids), covered, computed, named, is_default)


def _plan(
    db: Connection, derivation: Derivation, lacking: Ids, failures: dict[int, str]
) -> tuple[list[_Unit], list[StoredTrack]]:
    """The work to do, and the tracks that can be copied from an identical sequence instead."""
    if derivation.inputs:
        wanted = set(lacking.tolist())
        [(kind, source)] = derivation.inputs.items()
        units = [
            _Unit(parts, [[id] if id in wanted else [] for id in parts], origin, observed)
            for origin, observed, parts in same_origin(db, kind, source, lacking)
        ]
        without = wanted.difference(*(unit.read for unit in units))
        failures |= dict.fromkeys(without, f"no {kind} from {source}")
        return units, []
    done, todo = split_by_sequence(db, lacking, partial(read_derived, db, derivation))
    copies = [row.given_to(id) for takers, rows in done for row in rows for id in takers]
    return [_Unit(takers[:1], [takers]) for takers in todo], copies


def _run(
    store: Store,
    derivation: Derivation,
    units: list[_Unit],
    workers: Workers,
    failures: dict[int, str],
    advance: Callable[[int], None],
) -> Iterator[list[StoredTrack]]:
    # A structure is assigned in a moment, whereas a sequence may be searched for minutes.
    size = _RESIDUES_PER_TASK if derivation.inputs else 1
    tasks = in_chunks(_batches(store, derivation, units), lambda batch: batch.offsets[-1], size)
    results = chain.from_iterable(workers.map(partial(_compute, derivation.compute), tasks))
    for unit, outcomes in zip(units, results, strict=True):
        advance(1)
        facts = (derivation.source, unit.observed, unit.origin, derivation.method)
        rows = []
        for takers, outcome in zip(unit.takers, outcomes, strict=True):
            if isinstance(outcome, str):
                failures |= dict.fromkeys(takers, outcome)
            else:
                rows += [StoredTrack(id, *facts, track) for id in takers for track in outcome]
        yield rows


def _batches(store: Store, derivation: Derivation, units: list[_Unit]) -> Iterator[Batch]:
    for block in in_chunks(units, lambda unit: len(unit.read), _UNITS_PER_READ):
        with store.reading() as db:
            ids = np.array([id for unit in block for id in unit.read])
            whole = read_batch(db, ids, derivation.inputs)
        ends = np.cumsum([len(unit.read) for unit in block])
        yield from (whole.select(part) for part in np.split(np.arange(len(ids)), ends[:-1]))


def _compute(
    compute: Callable[[Batch], Sequence[Outcome]], batches: Iterable[Batch]
) -> list[Sequence[Outcome]]:
    return [compute(batch) for batch in batches]
