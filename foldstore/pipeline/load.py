"""Loading files into a dataset, in an order that makes their own order irrelevant."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from copy import copy
from enum import IntEnum
from typing import Any, cast

from foldstore.errors import FoldstoreError, FormatError, UsageError
from foldstore.loaders.containers import walk_files
from foldstore.pipeline.account import Loaded
from foldstore.pipeline.cutting import cut_structures
from foldstore.pipeline.loading import Loading, SourceTaken
from foldstore.pipeline.merge import Merge
from foldstore.pipeline.reading import Item, read_files
from foldstore.pipeline.schemes import displace_labels, settle_scheme
from foldstore.pipeline.spool import Spool
from foldstore.pipeline.workers import Workers
from foldstore.progress import progress
from foldstore.records import Domain, Entry, Hit, Match, NodeName, Reject, Skipped, Structure
from foldstore.store import Connection, Store, classifications
from foldstore.store.datasets import (
    check_name,
    choose_sources,
    dataset_names,
    datasets_with,
    remembered_sources,
)
from foldstore.store.rejects import write_rejects
from foldstore.text import count, some

DEFAULT_DATASET = "default"


class _Phase(IntEnum):
    """Each kind of record may need those before it."""

    DECLARED = 0
    BY_NAME = 1
    BY_SEQUENCE = 2
    COORDINATES = 3
    ASSIGNMENTS = 4
    NAMES_ALONE = 5


_PHASES = {
    Match.DECLARES: _Phase.DECLARED,
    Match.NAME_OR_SEQUENCE: _Phase.BY_NAME,
    Match.NAME: _Phase.NAMES_ALONE,
}


def load(
    store: Store,
    paths: Sequence[str | os.PathLike[str]],
    *,
    dataset: str | None = None,
    source: str | None = None,
    split: str | None = None,
    replace: bool = False,
    strict: bool = False,
    workers: int | None = None,
) -> Loaded:
    """Read files, folders and archives. What is refused goes to `rejects`."""
    if split and split.lower() not in ("train", "test"):
        raise UsageError(f"split must be train or test, not {split!r}")
    if not paths:
        raise UsageError("name at least one file or folder to load")
    loading = Loading(
        check_name("dataset", DEFAULT_DATASET if dataset is None else dataset),
        None if source is None else check_name("source", source).lower(),
        split and split.lower(),
        replace,
    )
    with progress("reading files") as advance:
        items = read_files(walk_files(paths), Workers(workers).for_one_writer(), advance)
        return load_records(store, items, loading, strict=strict)


def load_records(
    store: Store,
    items: Iterable[Item],
    loading: Loading,
    *,
    strict: bool = False,
    quiet: bool = False,
) -> Loaded:
    before = {}
    if store.path.exists():
        with store.reading() as db:
            spelled = {name.casefold(): name for name in dataset_names(db)}
            loading.dataset = spelled.get(loading.dataset.casefold(), loading.dataset)
            before = choose_sources(db, loading.dataset)
            if not loading.source:
                loading.foreign = remembered_sources(db) - {*before.values(), loading.dataset}
        loading.aside = {
            each for each in loading.foreign if loading.own_name(each) in before.values()
        }
    with ExitStack() as stack:
        spools = {phase: stack.enter_context(closing(Spool())) for phase in _Phase}
        load = _Load(loading, spools, before)
        load.read(store, items, strict)
        done = False
        while not done:
            with store.writing(create=True) as db:
                done = load.write_some(db, strict)
    if strict and load.account.rejects:
        refused = f"{count(len(load.account.rejects), 'record')}\n{load.account.refusals()}"
        raise FoldstoreError(f"nothing was loaded, since --strict refused {refused}")
    if load.account.rejects and not quiet:
        logging.getLogger("foldstore").warning(load.account.refusals())
    if loading.stale:
        from foldstore.pipeline.fill import refresh

        refresh(store, sorted(loading.stale))
    return load.account


class _Load:
    def __init__(
        self, loading: Loading, spools: dict[_Phase, Spool], sources_before: dict[str, str]
    ) -> None:
        self.loading, self.spools, self.sources_before = loading, spools, sources_before
        self.account = Loaded(loading.dataset, loading.description)
        self.files: set[str] = set()
        self.classified: set[str] = set()

    def read(self, store: Store, items: Iterable[Item], strict: bool) -> None:
        """Sort the records by phase. Those of the first need no others, and are written at once."""
        first = self.spools[_Phase.DECLARED]
        for item in items:
            file, record = item
            if isinstance(record, Skipped):
                self.account.skipped.append((file, record.reason))
                continue
            self.files.add(file)
            if isinstance(record, Reject):
                self.account.rejects.append((file, record.record, record.reason))
                continue
            self.spools[_phase(record)].add(item)
            if first.full and not strict:
                with store.writing(create=True) as db:
                    self._write(db, _Phase.DECLARED, first.pop())
        self.account.files = len(self.files)
        if not self.files:
            reasons = some((f"{file}: {why}" for file, why in self.account.skipped), 3)
            raise FoldstoreError(f"found no data to load ({reasons or 'there is no file'})")

    def write_some(self, db: Connection, strict: bool) -> bool:
        """Write phase by phase, up to a full chunk unless `strict`. Return whether all is done."""
        for phase, spool in self.spools.items():
            while spool:
                is_full = bool(spool.full)
                self._write(db, phase, spool.pop())
                if is_full and not strict:
                    return False
        if strict and self.account.rejects:
            db.rollback()
            db.begin()
        else:
            self._settle_sources(db)
        self.account.counts = self.loading.tally
        write_rejects(db, self.loading.dataset, self.files, self.account.rejects)
        return True

    def _settle_sources(self, db: Connection) -> None:
        """Choose the dataset's labels, and note what a user might not expect of this load."""
        loading, dataset, notes = self.loading, self.loading.dataset, self.account.notes
        labels = [source for kind, source in loading.sources if kind == "labels"]
        meant = [] if dataset == DEFAULT_DATASET else list(self.classified)
        classifications.settle_labels(db, dataset, labels, meant, aside=bool(loading.source))
        settle_scheme(db, loading)
        chosen = choose_sources(db, dataset)
        notes += sorted(loading.notes)
        for kind, source in loading.sources:
            if (own := chosen[kind]) != source:
                notes.append(f"its source of {kind} stays {own}, unless you say --source {source}")
            elif (former := self.sources_before.get(kind, source)) != source:
                notes.append(f"its source of {kind} is now {source}, and no longer {former}")
        if others := [each for each in datasets_with(db, [*loading.stale]) if each != dataset]:
            notes.append(f"the changed proteins are also in {some(others)}")

    def _write(self, db: Connection, phase: _Phase, chunk: list[Item]) -> None:
        by_type: dict[type, list[Any]] = defaultdict(list)
        has_structures = phase in (_Phase.COORDINATES, _Phase.ASSIGNMENTS)
        for item in cut_structures(db, self.loading, chunk) if has_structures else chunk:
            by_type[type(item[1])].append(item)
        self.account.rejects += [(file, r.record, r.reason) for file, r in by_type[Reject]]
        self._classify(db, by_type[Domain], by_type[NodeName])
        if by_type[Entry]:
            self._merge(db, phase, by_type[Entry])
        if by_type[Hit]:
            self._add_hits(db, by_type[Hit])

    def _merge(self, db: Connection, phase: _Phase, items: list[tuple[str, Entry]]) -> None:
        loading, merge = self.loading, Merge(db, self.loading, [entry for _, entry in items])
        before = copy(loading.tally), copy(loading.claims)
        rejects, waiting = [], []
        for file, entry in items:
            try:
                if not merge.add(file, entry, by_sequence=phase == _Phase.BY_SEQUENCE):
                    waiting.append((file, entry))
            except FormatError as error:
                rejects.append((file, f"{entry.place} ({entry.name})", str(error)))
            except SourceTaken as taken:
                loading.tally, loading.claims = before
                loading.aside.add(source := str(taken))
                loading.notes.add(
                    f"another dataset has other values from {source} for {entry.name}, "
                    f"so these are kept as source {loading.own_name(source)}"
                )
                return self._merge(db, phase, items)
        merge.write()
        self.account.rejects += rejects
        for item in waiting:
            self.spools[_Phase.BY_SEQUENCE].add(item)

    def _classify(
        self, db: Connection, domains: list[tuple[str, Domain]], nodes: list[tuple[str, NodeName]]
    ) -> None:
        loading = self.loading
        for what, add, items, named in (
            ("domains", classifications.add_domains, domains, [d.label.source for _, d in domains]),
            ("names", classifications.add_nodes, nodes, [node.source for _, node in nodes]),
        ):
            if not items:
                continue
            sources = [loading.source or source or loading.dataset for source in named]
            if loading.source and what == "domains":
                offers = [(loading.source, domain.label) for _, domain in domains]
                sources = [*map(displace_labels(db, loading, offers).get, offers, sources)]
            for index in cast(Any, add)(db, [each for _, each in items], sources, loading.replace):
                file, record = items[index]
                name = record.node if isinstance(record, NodeName) else record.name
                reason = (
                    f"source {sources[index]} says otherwise of it; take the new one with "
                    "--replace, or keep both with another --source"
                )
                self.account.rejects.append((file, name, reason))
            self.classified.update(sources if what == "domains" else ())
            for source, number in Counter(sources).items():
                loading.tally[f"{what} of classification {source}", "read"] += number

    def _add_hits(self, db: Connection, items: list[tuple[str, Hit]]) -> None:
        from foldstore.pipeline.hits import load_hits

        files = {id(hit): file for file, hit in items}
        source = self.loading.source or self.loading.dataset
        refused = load_hits(db, self.loading.dataset, source, [hit for _, hit in items])
        self.account.rejects += [(files[id(hit)], hit.place, reason) for hit, reason in refused]
        self.loading.tally[f"hits from {source}", "read"] += len(items) - len(refused)


def _phase(record: Domain | NodeName | Entry | Structure | Hit) -> _Phase:
    if isinstance(record, Structure):
        return min(map(_phase, record.chains), default=_Phase.COORDINATES)
    if not isinstance(record, Entry):
        return _Phase.NAMES_ALONE if isinstance(record, Hit) else _Phase.DECLARED
    if record.match == Match.RESIDUES_SEEN:
        # DSSP leaves out incomplete residues, so coordinates give the better sequence.
        has_atoms = any(track.kind == "backbone" for track in record.tracks)
        return _Phase.COORDINATES if has_atoms else _Phase.ASSIGNMENTS
    return _PHASES[record.match]
