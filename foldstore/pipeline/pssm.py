"""Making PSSMs with the user's PSI-BLAST."""

import os
from concurrent.futures import Executor
from functools import partial

from foldstore.batch import Batch
from foldstore.errors import FormatError
from foldstore.loaders.pssm import parse_pssm
from foldstore.pipeline.derive import Derivation, Derived, Outcome, derive
from foldstore.predictors.psiblast import Psiblast
from foldstore.records import Entry
from foldstore.store import Store
from foldstore.store.datasets import check_name


def derive_pssm(
    store: Store,
    dataset: str | None,
    database: str | os.PathLike[str],
    *,
    iterations: int = 3,
    evalue: float = 0.001,
    name: str = "psiblast",
    replace: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Derived:
    """Search once for each distinct sequence that has no PSSM of source `name` yet."""
    psiblast = Psiblast.prepare(database, iterations, evalue)
    name = check_name("source", name).lower()
    derivation = Derivation(name, ("pssm",), psiblast.description, partial(_search, psiblast))
    return derive(store, dataset, derivation, replace=replace, workers=workers, executor=executor)


def _search(psiblast: Psiblast, batch: Batch) -> list[Outcome]:
    return [_read(psiblast.search(sequence), sequence) for sequence in batch.sequences]


def _read(written: bytes | str, sequence: str) -> Outcome:
    if isinstance(written, str):
        return written
    try:
        *_, entry = parse_pssm(written, "query")
    except FormatError as error:
        return f"psiblast's output cannot be read: {error}"
    if not isinstance(entry, Entry) or len(entry.sequence or "") != len(sequence):
        return "psiblast wrote the PSSM of another sequence"
    return entry.tracks
