"""Alignments among the store's proteins: computed once, or loaded from a search program's table."""

import time
from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from foldstore.pipeline.matching import Roster
from foldstore.pipeline.workers import Workers
from foldstore.predictors.aligner import Library
from foldstore.predictors.crowds import stand_ins
from foldstore.predictors.hits import Hits
from foldstore.progress import progress
from foldstore.records import Hit
from foldstore.store import Connection, Store
from foldstore.store import hits as stored
from foldstore.store.datasets import find_dataset, member_ids
from foldstore.store.proteins import Member, find_members
from foldstore.store.rows import Ids

_SECONDS_BETWEEN_COMMITS = 10


def derive_hits(
    store: Store, dataset: str | None, workers: int | None = None, executor: Executor | None = None
) -> int:
    """Align a dataset's proteins with each other, and count the pairs that have a hit."""
    with store.reading() as db:
        ids = member_ids(db, find_dataset(db, dataset))
        sequences, keys = stored.read_sequences(db, ids)
    library, hits = _distinct_hits(store, sequences, keys, Workers(workers, executor))
    copies = np.bincount(library.ranks)
    return int(copies[hits.query] @ copies[hits.target] + copies @ (copies - 1) // 2)


def hits_among(
    store: Store,
    ids: Sequence[int] | Ids,
    workers: int | None = None,
    *,
    imported: Sequence[str] = (),
    copies: bool = True,
) -> Hits:
    """What `align_all` gives for these proteins, computing only what the store lacks.

    Hits index `ids`. Those that were loaded for the datasets `imported` are added.
    """
    sequences, keys, loaded = _read(store, ids, imported)
    library, hits = _distinct_hits(store, sequences, keys, Workers(workers))
    return Hits.join([library.among_rows(hits, copies=copies), loaded])


def links_among(
    store: Store,
    ids: Sequence[int] | Ids,
    workers: int | None = None,
    *,
    imported: Sequence[str] = (),
) -> Hits:
    """As `hits_among`, but only what `link_all` needs, which is enough to group and to audit."""
    sequences, keys, loaded = _read(store, ids, imported)
    rows = np.unique(stand_ins(sequences))
    library, hits = _distinct_hits(
        store, [sequences[i] for i in rows], keys[rows], Workers(workers), linking=True
    )
    return Hits.join([hits.at(rows[np.argsort(library.ranks)]), loaded])


def _read(
    store: Store, ids: Sequence[int] | Ids, imported: Sequence[str]
) -> tuple[list[str], Ids, Hits]:
    """The proteins' sequences and keys, and their imported hits."""
    ids = np.asarray(ids, np.int64)
    with store.reading() as db:
        sequences, keys = stored.read_sequences(db, ids)
        lengths = np.fromiter(map(len, sequences), np.int64)
        return sequences, keys, stored.read_imported(db, imported, ids, lengths)


def _distinct_hits(
    store: Store, sequences: Sequence[str], row_keys: Ids, workers: Workers, linking: bool = False
) -> tuple[Library, Hits]:
    library = Library(sequences)
    keys = np.empty_like(library.lengths)
    keys[library.ranks] = row_keys
    _search(store, library, keys, workers, linking)
    with store.reading() as db:
        return library, stored.read_alignments(db, library.method, keys, library.lengths)


def _search(store: Store, library: Library, keys: Ids, workers: Workers, linking: bool) -> None:
    """Align what the store lacks, and commit now and then: an interrupted search resumes."""
    with store.reading() as db:
        known, spared = stored.read_searched(db, library.method, keys, linking)
    if np.bitwise_and.reduce(known):
        return
    search, saved, shown, since = None, 0, 0, time.monotonic()
    found: list[Hits] = []
    with progress("Aligning", len(keys)) as advance:
        for done, hits, ranks in library.search(library.method, known, workers.map, linking):
            found.append(hits)
            spared[ranks] = True
            advance(done - shown)
            shown = done
            if done == len(keys) or time.monotonic() - since >= _SECONDS_BETWEEN_COMMITS:
                new = np.arange(saved, done)
                hits = Hits.join([*found, library.identical(new)])
                with store.writing() as db:
                    search = search or stored.start_search(db)
                    stored.write_alignments(db, library.method, keys, hits)
                    stored.extend_search(db, library.method, search, keys[new], spared[new])
                found, saved, since = [], done, time.monotonic()


def load_hits(
    db: Connection, dataset: str, source: str, records: Sequence[Hit]
) -> list[tuple[Hit, str]]:
    """Add hits between members of a dataset, and give back the refused ones with the reason."""
    names = {name for hit in records for name in (hit.query, hit.target)}
    roster = Roster(find_members(db, dataset, names, ()))
    rows, refused = [], []
    for hit in records:
        ends = [(hit.query, hit.query_span), (hit.target, hit.target_span)]
        found = [roster.called(name) for name, _ in ends]
        faults = (_fault(dataset, *end, each) for end, each in zip(ends, found, strict=True))
        if fault := next(filter(None, faults), None):
            refused.append((hit, fault))
            continue
        [query], [target] = found
        if query is not target:
            ours, theirs = len(query.sequence), len(target.sequence)
            coverage = hit.query_span / ours if ours <= theirs else hit.target_span / theirs
            pair = query.protein_id, target.protein_id
            rows.append((*pair, hit.bits, hit.identity, coverage, hit.evalue))
    stored.write_imported(db, dataset, source, rows)
    return refused


def _fault(dataset: str, name: str, span: int, members: Sequence[Member]) -> str | None:
    if not members:
        return f"dataset {dataset} has no protein named {name}; load the sequences first"
    if len(members) > 1:
        return f"the name {name} fits {len(members)} proteins of dataset {dataset}"
    if span > (length := len(members[0].sequence)):
        return f"the hit covers {span} residues of {name}, which has only {length}"
    return None
