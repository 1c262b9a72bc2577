"""Getting the benchmarks into a store, with the tracks that a paper reads, and testing on them."""

from collections.abc import Sequence
from typing import Any

from foldstore.analysis.evaluation import save_run
from foldstore.analysis.recipes import Recipe
from foldstore.analysis.run import Run
from foldstore.analysis.settings import Settings
from foldstore.analysis.sources import HEAD_SOURCE
from foldstore.analysis.study import Study
from foldstore.analysis.validation import validate
from foldstore.errors import UsageError, unknown_name
from foldstore.pipeline.embedding import derive_ss
from foldstore.pipeline.fetch import fetch
from foldstore.store.connection import Store
from foldstore.store.datasets import SourceChoice, choose_sources, dataset_names, is_observed


def choose_benchmarks(paper: str, asked: Sequence[str], offered: Sequence[str]) -> list[str]:
    """Those of a paper's benchmarks that were asked for, or all of them."""
    names = [name.lower() for name in asked]
    for name in names:
        if name not in offered:
            raise UsageError(unknown_name(f"dataset of {paper}", name, offered))
    return [name for name in offered if name in names or not names]


def require_benchmark(store: Store, name: str) -> None:
    """Fetch a benchmark, unless the store has it."""
    if store.path.exists():
        with store.reading() as db:
            if name in map(str.lower, dataset_names(db)):
                return
    fetch(store, [name])


def predicted_source(store: Store, dataset: str, kind: str, choice: SourceChoice) -> str:
    """The source that is chosen, else a dataset's own predictions, else ESM-2's, made now."""
    with store.reading() as db:
        own, source = (
            choose_sources(db, dataset, each).get(kind, HEAD_SOURCE) for each in (None, choice)
        )
        usable = source != own or not is_observed(db, dataset, {kind: source})
        if usable and source != HEAD_SOURCE:
            return source
    derive_ss(store, dataset)
    return HEAD_SOURCE


def run_recipe(store: Store, study: Study, recipe: Recipe, cv: str, **changes: Any) -> Run:
    """Test a recipe's model on all the sets of a study, and store the run."""
    options: dict[str, Any] = {"model": recipe.model, "scaling": recipe.scaling, **changes}
    return save_run(store, validate(study, Settings(cv=cv, **options)), study)
