"""The best recipe on every benchmark, by the published protocol and in grouped folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from foldstore.analysis.gathering import gather
from foldstore.analysis.papers.inputs import (
    choose_benchmarks,
    predicted_source,
    require_benchmark,
    run_recipe,
)
from foldstore.analysis.papers.report import Reproduction, audited
from foldstore.analysis.recipes import RECIPES
from foldstore.analysis.run import Run
from foldstore.store.connection import Store
from foldstore.store.datasets import SourceChoice

RECIPE = RECIPES["best"]


@dataclass(frozen=True)
class Protocol:
    """How a benchmark is customarily scored, and the figure to beat."""

    target: str
    cv: str
    published: float
    per_label: bool = False
    """Whether the score is the mean over labels, which then weigh the same in training."""


PROTOCOLS = {
    "25pdb": Protocol("class", "jackknife", 86.3),
    "1189": Protocol("class", "jackknife", 84.7),
    "640": Protocol("class", "jackknife", 86.4),
    "fc699": Protocol("class", "jackknife", 95.0),
    "dd": Protocol("fold", "split", 73.7, per_label=True),
    "edd": Protocol("fold", "kfold", 95.8),
}


def reproduce(store: Store, datasets: Sequence[str], choice: SourceChoice) -> Reproduction:
    report = Reproduction(
        "best",
        f"best: the model {RECIPE.model} on {', '.join(RECIPE.features)}, as chosen on SCOPe.\n"
        "Accuracy in percent; for dd, the mean over its folds, with --balance.",
    )
    names = choose_benchmarks("best", datasets, list(PROTOCOLS))
    customary, grouped = {}, {}
    for name in names:
        with report.attempt(name):
            require_benchmark(store, name)
            source = {"ss": predicted_source(store, name, "ss", choice)}
            customary[name] = _test(store, name, source, PROTOCOLS[name].cv)
            grouped[name] = _test(store, name, source, "grouped")
    report.add_table(
        "published",
        "By each benchmark's published protocol.",
        (_row(name, run, published=PROTOCOLS[name].published) for name, run in customary.items()),
    )
    report.add_table(
        "grouped",
        "In five grouped folds, which keep near copies and SCOP families together.",
        (_row(name, run) for name, run in grouped.items()),
    )
    report.add_notes_of([*customary.items(), *grouped.items()])
    report.add_notes("Published: pbf for class, pfp-rfsm for dd, and the best known for edd.")
    return report


def _test(store: Store, name: str, source: dict[str, str], cv: str) -> Run:
    protocol = PROTOCOLS[name]
    study = gather(
        store, name, protocol.target, RECIPE.features, source=source, keep_splits=cv == "split"
    )
    return run_recipe(store, study, RECIPE, cv, balance=protocol.per_label)


def _row(name: str, run: Run, **beside: float) -> dict[str, Any]:
    metric = "balanced_accuracy" if PROTOCOLS[name].per_label else "accuracy"
    facts = {"dataset": name, "cv": run.settings.cv, "ss": run.origin.sources["ss"], "n": run.n}
    return facts | {"measured": 100 * run.scores.metric(metric), **beside, **audited(run, metric)}
