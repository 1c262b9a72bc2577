"""Structural class from super-secondary structure, trained on 25PDB and tested on three others."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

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
from foldstore.analysis.sources import HEAD_SOURCE
from foldstore.analysis.study import Study
from foldstore.pipeline.embedding import derive_ss
from foldstore.progress import progress
from foldstore.store.connection import Store
from foldstore.store.datasets import SourceChoice

RECIPE = RECIPES["supersecondary"]
TRAINING = "25pdb"
TESTS = ("fc699", "1189", "640")

FEATURES = {
    "7": RECIPE.features[:1],
    "14": RECIPE.features,
    "14, by residue": ("ss_base7", "ss_motifs:position=residue"),
}
MIXED = ("c", "d")

PUBLISHED_ACCURACY = {"fc699": "90", "1189": "over 84", "640": "over 84", "mean": "86.6"}
PUBLISHED_GAIN = {"fc699": 2.7, "1189": 2.6, "640": 2.3, "mean": 2.6}
PUBLISHED_MIXED = {"fc699": "over 90", "1189": "over 80", "640": "over 80"}


def reproduce(store: Store, datasets: Sequence[str], choice: SourceChoice) -> Reproduction:
    report = Reproduction(
        "supersecondary",
        'supersecondary: "A Novel Prediction Method of Protein Structural Classes Based on Protein '
        'Super-Secondary Structure" (scirp.org, paper 72314).\n'
        "Trained on 25PDB; rates in percent.",
    )
    chosen = choose_benchmarks("supersecondary", datasets, (TRAINING, *TESTS))
    studies = {}
    for name in [name for name in chosen if name in TESTS] or TESTS:
        with report.attempt(name):
            studies[name] = _gather(store, name, choice)
    runs: dict[str, dict[str, Run]] = {}
    mixed: dict[str, dict[str, Run]] = {}
    with progress("reproducing supersecondary", len(studies)) as advance:
        for name, study in studies.items():
            runs[name] = _run_all(store, study)
            mixed[name] = _run_all(store, study.take(study.rows["label"].isin(MIXED)))
            advance(1)
    report.add_table("table1", "Table 1: each class, with 14 features.", _by_class(runs))
    gains = [_compare(name, each, PUBLISHED_ACCURACY) for name, each in runs.items()]
    if len(runs) == len(TESTS):
        means = pd.DataFrame(gains)[[*FEATURES, "gain"]].mean()
        gains.append({"test": "mean", **means, "published": PUBLISHED_ACCURACY["mean"]})
    report.add_table(
        "table2",
        "Table 2: accuracy with 7 features and with 14; the published figures are for 14.",
        (row | {"paper's gain": PUBLISHED_GAIN[row["test"]]} for row in gains),
    )
    report.add_table(
        "table3",
        "Table 3: trained and tested on classes c and d alone.",
        (_compare(name, each, PUBLISHED_MIXED) for name, each in mixed.items()),
    )
    report.add_table(
        "overlap",
        "Accuracy with 14 features, with and without the test proteins that 25PDB also has.",
        (
            _overlap(name, classes, each["14"])
            for classes, group in (("all", runs), ("c, d", mixed))
            for name, each in group.items()
        ),
    )
    report.add_notes_of((name, each["14"]) for name, each in runs.items())
    report.add_notes(
        "Both sides of a test have one predictor's secondary structure, named in column ss. The "
        "paper's is PSIPRED's; esm2 stands for `foldstore derive ss`.",
        "The features and the published figures are from the paper's prose, as its formulas and "
        "tables were not available. `by residue` is the other reading of a segment's position.",
    )
    return report


def _gather(store: Store, test: str, choice: SourceChoice) -> Study:
    names = (TRAINING, test)
    for name in names:
        require_benchmark(store, name)
    source, *others = {predicted_source(store, name, "ss", choice) for name in names}
    if others:
        source = HEAD_SOURCE
        for name in names:
            derive_ss(store, name)
    sets = [name for features in FEATURES.values() for name in features]
    return gather(store, TRAINING, "class", sets, test_dataset=test, source={"ss": source})


def _run_all(store: Store, study: Study) -> dict[str, Run]:
    return {
        name: run_recipe(store, study.select(sets), RECIPE, "split")
        for name, sets in FEATURES.items()
    }


def _by_class(runs: Mapping[str, Mapping[str, Run]]) -> Iterator[dict[str, Any]]:
    for name, each in runs.items():
        for label, row in each["14"].per_class.iterrows():
            rates = 100 * row[["sensitivity", "specificity"]]
            yield {"test": name, "class": label, "n": int(row["n"]), **rates, "MCC": row["mcc"]}


def _compare(name: str, runs: Mapping[str, Run], published: Mapping[str, str]) -> dict[str, Any]:
    accuracies = {features: 100 * run.accuracy for features, run in runs.items()}
    return {
        "test": name,
        "ss": runs["14"].origin.sources["ss"],
        **accuracies,
        "published": published[name],
        "gain": accuracies["14"] - accuracies["7"],
    }


def _overlap(name: str, classes: str, run: Run) -> dict[str, Any]:
    return {
        "test": name,
        "classes": classes,
        "n": run.n,
        "accuracy": 100 * run.accuracy,
        "identical": run.audit["identical"],
        "without those": 100 * run.without_identical.metric("accuracy"),
        **audited(run),
    }
