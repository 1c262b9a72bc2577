"""Assigning secondary structure from the stored backbones."""

from concurrent.futures import Executor

from foldstore.batch import Batch
from foldstore.errors import FoldstoreError
from foldstore.pipeline.derive import Derivation, Derived, Outcome, derive
from foldstore.predictors.dssp import assign_structure
from foldstore.store import Store
from foldstore.store.datasets import SourceChoice, check_name, choose_sources, find_dataset

METHOD = "Kabsch and Sander's rules, by foldstore"


def derive_dssp(
    store: Store,
    dataset: str | None,
    *,
    source: SourceChoice = None,
    name: str = "dssp",
    replace: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Derived:
    """Give the dataset's proteins eight and three states, as source `name`."""
    with store.reading() as db:
        dataset = find_dataset(db, dataset)
        backbone = choose_sources(db, dataset, source).get("backbone")
    if backbone is None:
        raise FoldstoreError(
            f"dataset {dataset} has no coordinates; load its PDB or mmCIF files, or predict from "
            f"sequence with: foldstore derive ss --dataset {dataset}"
        )
    name = check_name("source", name).lower()
    derivation = Derivation(name, ("ss",), METHOD, _assign, inputs={"backbone": backbone})
    return derive(store, dataset, derivation, replace=replace, workers=workers, executor=executor)


def _assign(batch: Batch) -> list[Outcome]:
    chains = [(part.sequences[0], part.backbone) for part in batch.pieces(1)]
    return [each if isinstance(each, str) else (each,) for each in assign_structure(chains)]
