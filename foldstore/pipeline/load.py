"""Loading files into a dataset, in an order that makes their own order irrelevant."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import PurePath
from typing import Any, cast

from foldstore.errors import FoldstoreError, FormatError, UsageError
from foldstore.loaders.containers import walk_files
from foldstore.pipeline.merge import Loading, Merge
from foldstore.pipeline.reading import Item, read_files
from foldstore.pipeline.spool import Spool
from foldstore.pipeline.workers import Workers
from foldstore.progress import progress
from foldstore.records import Domain, Entry, Hit, Match, NodeName, Reject, Skipped, Structure
from foldstore.store import Connection, Store, classifications
from foldstore.store.datasets import check_name, choose_sources, dataset_names
from foldstore.store.rejects import write_rejects
from foldstore.text import count, printable, some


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


@dataclass
class Loaded:
    """The account of a load."""

    dataset: str
    description: str = ""
    files: int = 0
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By what it is, and by whether it was new, completed, replaced or unchanged."""
    rejects: list[tuple[str, str, str]] = field(default_factory=list)
    """File, record and reason."""
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """File and reason."""

    def __repr__(self) -> str:
        lines = [f"{self.dataset}: read {count(self.files, 'file')}"]
        lines += [f"  {self.description}"] * bool(self.description)
        for what in dict.fromkeys(what for what, _ in self.counts):
            parts = (f"{n:,} {how}" for (each, how), n in self.counts.items() if each == what)
            lines.append(f"  {printable(what)}: {', '.join(parts)}")
        if names := [PurePath(file).name for file, _ in self.skipped]:
            lines.append(f"  skipped: {len(self.skipped):,} with no data: {some(names, 3)}")
        if self.rejects:
            lines.append(f"  refused: {count(len(self.rejects), 'record')}")
        return "\n".join(lines)

    def refusals(self, most: int = 10) -> str:
        """The first few rejects, a line each."""
        lines = [printable(f"refused {f}, {r}: {why}") for f, r, why in self.rejects[:most]]
        if len(self.rejects) > most:
            lines.append(f'all {len(self.rejects):,} are in: foldstore sql "from rejects"')
        return "\n".join(lines)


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
        check_name("dataset", "default" if dataset is None else dataset),
        None if source is None else check_name("source", source).lower(),
        split and split.lower(),
        replace,
    )
    with progress("reading files") as advance:
        items = read_files(walk_files(paths), Workers(workers), advance)
        return load_records(store, items, loading, strict=strict)


def load_records(
    store: Store,
    items: Iterable[Item],
    loading: Loading,
    *,
    strict: bool = False,
    quiet: bool = False,
) -> Loaded:
    if store.path.exists():
        with store.reading() as db:
            spelled = {name.casefold(): name for name in dataset_names(db)}
        loading.dataset = spelled.get(loading.dataset.casefold(), loading.dataset)
    with ExitStack() as stack:
        load = _Load(loading, {phase: stack.enter_context(closing(Spool())) for phase in _Phase})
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
    def __init__(self, loading: Loading, spools: dict[_Phase, Spool]) -> None:
        self.loading, self.spools = loading, spools
        self.account = Loaded(loading.dataset, loading.description, counts=loading.tally)
        self.files: set[str] = set()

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
        classifications.adopt_classifications(db)
        write_rejects(db, self.loading.dataset, self.files, self.account.rejects)
        return True

    def _write(self, db: Connection, phase: _Phase, chunk: list[Item]) -> None:
        by_type: dict[type, list[Any]] = {each: [] for each in (Domain, NodeName, Entry, Hit)}
        has_structures = phase in (_Phase.COORDINATES, _Phase.ASSIGNMENTS)
        for item in self._cut(db, chunk) if has_structures else chunk:
            by_type[type(item[1])].append(item)
        self._classify(db, by_type[Domain], by_type[NodeName])
        if by_type[Entry]:
            self._merge(db, phase, by_type[Entry])
        if by_type[Hit]:
            self._add_hits(db, by_type[Hit])

    def _merge(self, db: Connection, phase: _Phase, items: list[tuple[str, Entry]]) -> None:
        merge = Merge(db, self.loading, [entry for _, entry in items])
        for file, entry in items:
            try:
                if not merge.add(file, entry, by_sequence=phase == _Phase.BY_SEQUENCE):
                    self.spools[_Phase.BY_SEQUENCE].add((file, entry))
            except FormatError as error:
                self.account.rejects.append((file, f"{entry.place} ({entry.name})", str(error)))
        merge.write()

    def _cut(self, db: Connection, chunk: list[Item]) -> Iterator[Item]:
        """Turn each structure into its domains, or its chains."""
        from foldstore.loaders.domains import cut_domains

        codes = {each.code for _, each in chunk if isinstance(each, Structure) and each.code}
        preferred = [self.loading.source, choose_sources(db, self.loading.dataset).get("labels")]
        domains = classifications.read_domains(db, codes, preferred)
        for file, record in chunk:
            if not isinstance(record, Structure):
                yield file, record
                continue
            own = domains.get(record.code or "")
            for part in cut_domains(record, own) if own else record.chains:
                if isinstance(part, Reject):
                    self.account.rejects.append((file, part.record, part.reason))
                else:
                    # The classification itself labels a domain, by its name.
                    yield file, replace(part, label=None) if own else part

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
            for index in cast(Any, add)(db, [each for _, each in items], sources, loading.replace):
                file, record = items[index]
                name = record.node if isinstance(record, NodeName) else record.name
                reason = (
                    f"source {sources[index]} says otherwise of it; take the new one with "
                    "--replace, or keep both with another --source"
                )
                self.account.rejects.append((file, name, reason))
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
