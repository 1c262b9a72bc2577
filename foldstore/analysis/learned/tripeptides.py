"""A library of the backbone angles of tripeptides, and the mean of its entries along a sequence."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldstore.analysis.learning import Learned, Training, learned_set
from foldstore.analysis.redundancy import thin_out
from foldstore.batch import UNKNOWN, Batch
from foldstore.errors import FoldstoreError
from foldstore.features.contract import check_choice
from foldstore.features.segments import ratio
from foldstore.features.structure import torsion_states
from foldstore.pipeline.hits import hits_among
from foldstore.predictors.hits import SIGNIFICANT, Hits
from foldstore.store.connection import Connection, Store
from foldstore.store.datasets import find_dataset, member_ids, read_coverage
from foldstore.store.rows import Ids
from foldstore.store.tracks import having_tracks, read_batch, track_facts

ENTRIES = ("shares", "circular", "arithmetic")
IDENTITY = 0.9
PARTS = 20
_SIZE = UNKNOWN**3

Table = NDArray[np.float64]


class Angles(NamedTuple):
    """One source of a dataset's torsions. The greater of two makes the better library."""

    observed: int = 0
    proteins: int = 0
    source: str = ""


def best_angles(db: Connection, dataset: str) -> Angles:
    ids = member_ids(db, dataset)
    sources = (
        Angles(sum(track_facts(db, "torsions", source, ids, "observed").values()), size, source)
        for source, size in read_coverage(db, dataset, "torsions").items()
    )
    return max(sources, default=Angles())


def read_library(
    store: Store, tested: Ids, library: str = "", homologs: str = "omit", **_: Any
) -> Batch | None:
    """The proteins of the dataset `library` with their angles, or None if none is named."""
    check_choice("tripeptide_content:homologs", homologs, ("omit", "keep"))
    if not library:
        return None
    with store.reading() as db:
        library = find_dataset(db, library)
        if not (source := best_angles(db, library).source):
            raise FoldstoreError(f"{library} has no backbone angles; load its structures first")
        ids = having_tracks(db, member_ids(db, library), {"torsions": source})
        batch, own = read_batch(db, ids, {"torsions": source}), read_batch(db, tested).sequences
    rows = _distinct_rows(batch.sequences, hits_among(store, ids, copies=False))
    if homologs == "omit":
        hits = hits_among(store, np.concatenate([tested, ids[rows]]), copies=False).mirrored()
        found = hits.target[(hits.query < len(tested)) & (hits.evalue <= SIGNIFICANT)]
        unrelated, identical = np.delete(rows, found[found >= len(tested)] - len(tested)), set(own)
        rows = [row for row in unrelated if batch.sequences[row] not in identical]
    if not rows:
        raise FoldstoreError(
            f"every protein of the library {library} is in this run or is a homolog of one that "
            "is; drop :library= to build it from each training side"
        )
    return batch.select(rows)


@learned_set(inputs=["torsions", "hits"], reference=read_library)
def tripeptide_content(
    training: Training, entry: str = "shares", library: str = "", homologs: str = "omit"
) -> Learned:
    """The shares of helix, strand and other that a library of tripeptides expects of a sequence.

    Formula: the library has an entry for the middle residue of each tripeptide, made from proteins
    of at most 90% identity, and the value is the mean entry along the sequence. An entry is the
    shares of the states of torsion_content; with entry=circular or entry=arithmetic, it is the one
    state of that mean of the angles.
    The proteins are those of the training side, or of the dataset that `library` names, less the
    run's own and their homologs. homologs=keep leaves those in, as the paper does, which leaks.
    Source: Bae, Jung, Ahn and Son, "Protein Fold Classification with Backbone Torsional Characters
    Using Multi-Class Linear Discriminant Analysis".
    Tripeptides that the library lacks, or with an unknown residue, are passed over. A sequence
    with no other gets the mean of all the entries.
    """
    check_choice("tripeptide_content:entry", entry, ENTRIES)
    batch = training.batch
    if training.reference is not None:
        entries = _entries(_tally(training.reference), entry)
        values = _mean_entries(batch, entries)
    else:
        rows, known = _own_library(training)
        whole = _tally(known)
        entries, values = _entries(whole, entry), np.empty((len(batch), 3))
        parts = np.unique(training.groups, return_inverse=True)[1] % PARTS
        for part in np.unique(parts):
            others = whole - _tally(known.select(np.flatnonzero(parts[rows] == part)))
            own = np.flatnonzero(parts == part)
            values[own] = _mean_entries(batch.select(own), _entries(others, entry))
    return Learned(
        ("helix", "strand", "other"), values, lambda queries: _mean_entries(queries.batch, entries)
    )


def _own_library(training: Training) -> tuple[NDArray[np.intp], Batch]:
    """The rows of the training side that go into the library, and those proteins with angles."""
    tracks = training.tracks.get("torsions", ())
    rows = np.flatnonzero([track is not None for track in tracks])
    if not len(rows):
        raise FoldstoreError(
            "tripeptide_content needs backbone angles, and the training side has none; load its "
            "structures, or load others as a dataset and use tripeptide_content:library=DATASET"
        )
    hits = (training.hits or Hits.empty()).between(rows, rows)
    rows = rows[_distinct_rows(training.batch.select(rows).sequences, hits)]
    angles = [track for row in rows.tolist() if (track := tracks[row])]
    return rows, Batch.of(training.batch.select(rows).sequences, angles)


def _distinct_rows(sequences: Sequence[str], hits: Hits) -> list[int]:
    dropped = thin_out(sequences, IDENTITY, lambda rows: hits.between(rows, rows))
    return [row for row in range(len(sequences)) if row not in dropped]


def _tripeptides(batch: Batch) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The middle residues of the standard tripeptides, and the number of each tripeptide."""
    inner = (batch.positions > 0) & (batch.positions < batch.lengths[batch.owners] - 1)
    middles = np.flatnonzero(inner)
    letters = batch.codes[middles + np.arange(-1, 2)[:, None]].astype(np.int64)
    standard = (letters != UNKNOWN).all(axis=0)
    return middles[standard], UNKNOWN ** np.arange(2, -1, -1) @ letters[:, standard]


def _tally(batch: Batch) -> Table:
    """For each tripeptide, counts of the states, then sums of the angles, sines and cosines."""
    middles, numbers = _tripeptides(batch)
    degrees = np.array([batch.torsions.phi[middles], batch.torsions.psi[middles]])
    seen = np.isfinite(degrees).all(axis=0)
    degrees, numbers = degrees[:, seen], numbers[seen]
    states, radians = torsion_states(*degrees), np.radians(degrees, dtype=np.float64)
    terms = (*(states == np.arange(3)[:, None]), *degrees, *np.sin(radians), *np.cos(radians))
    return np.array([np.bincount(numbers, term, _SIZE) for term in terms])


def _entries(tally: Table, entry: str) -> Table:
    """For each state, its share in each tripeptide's entry. An unseen one has 0 for all three."""
    counts, sums, sines, cosines = np.split(tally, [3, 5, 7])
    seen = counts.sum(axis=0)
    if entry == "shares":
        return ratio(counts, seen)
    means = np.degrees(np.arctan2(sines, cosines)) if entry == "circular" else ratio(sums, seen)
    states = torsion_states(*means.astype(np.float32))
    return (states == np.arange(3)[:, None]) * (seen > 0).astype(np.float64)


def _mean_entries(batch: Batch, entries: Table) -> Table:
    middles, numbers = _tripeptides(batch)
    owners = batch.owners[middles]
    sums = np.column_stack([np.bincount(owners, each[numbers], len(batch)) for each in entries])
    sums = np.where(sums.any(axis=1, keepdims=True), sums, entries.sum(axis=1))
    return ratio(sums, sums.sum(axis=1, keepdims=True))
