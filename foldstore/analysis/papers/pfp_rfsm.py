"""Li, Wu and Chen (2013): Ding and Dubchak's 27 folds, by a random forest on seven feature sets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldstore.analysis.gathering import gather
from foldstore.analysis.learned.glam2 import require_glam2
from foldstore.analysis.learning import Learned, LearnedSet, Queries, Training
from foldstore.analysis.papers.inputs import (
    choose_benchmarks,
    predicted_source,
    require_benchmark,
    run_recipe,
)
from foldstore.analysis.papers.report import PUBLISHED, Reproduction, read_published
from foldstore.analysis.recipes import RECIPES
from foldstore.analysis.run import Run
from foldstore.errors import FoldstoreError
from foldstore.progress import progress
from foldstore.store.connection import Store
from foldstore.store.datasets import SourceChoice, choose_sources

RECIPE = RECIPES["pfp-rfsm"]
DATASET = "dd"
FOREST = "random forest"
CLASSIFIERS = {
    "SVM": "svm",
    "K*": "kstar",
    FOREST: RECIPE.model,
    "1-NN": "knn:k=1",
    "naive Bayes": "nb",
    "logistic regression": "logreg",
}
PREDICTED = {"ss_content": "ss", "rsa_mean": "rsa", "torsion_mean": "torsions"}
LITERAL = {"neighbours": "neighbours:score=p", "motifs": "motifs:own=keep"}
CORE = ("aac", "ss_content", "pssm_summary", "neighbours")


def reproduce(store: Store, datasets: Sequence[str], choice: SourceChoice) -> Reproduction:
    report = Reproduction(
        "pfp-rfsm",
        "pfp-rfsm: Li, Wu and Chen, J. Biomedical Science and Engineering 6:1161 (2013).\n"
        "Trained and tested on the two sides of dd. Rates are in percent, `mean` is over the "
        "folds, and published figures are in brackets.",
    )
    choose_benchmarks("pfp-rfsm", datasets, [DATASET])
    require_benchmark(store, DATASET)
    sets, sources = _available(store, report, choice)
    literal = [LITERAL.get(name, name) for name in sets]
    study = gather(store, DATASET, "fold", [*sets, *literal], source=sources, keep_splits=True)
    study = replace(study, learned=tuple(map(_fitted_once, study.learned)))
    groups = {"all": sets, "all, as the paper words them": literal}
    groups["without motifs, rsa_mean, torsion_mean"] = [name for name in sets if name in CORE]
    groups |= {f"only {name}": [name] for name in sets}
    groups |= {f"without {name}": [other for other in sets if other != name] for name in sets}
    with progress("reproducing pfp-rfsm", len(CLASSIFIERS) + len(groups) - 1) as advance:

        def test(names: Sequence[str], model: str = RECIPE.model) -> Run:
            run = run_recipe(store, study.select(names), RECIPE, "split", model=model)
            advance(1)
            return run

        runs = {name: test(sets, model) for name, model in CLASSIFIERS.items()}
        forests = {name: runs[FOREST] if name == "all" else test(groups[name]) for name in groups}
    _add_tables(report, runs, forests)
    forest = runs[FOREST]
    report.add_notes(
        *forest.notes,
        f"{forest.audit['identical']} of the {forest.n} test sequences are also in the training "
        "side; `no repeats` leaves them out.",
        f"Sources: {', '.join(f'{kind}={name}' for kind, name in sources.items()) or 'none'}. "
        "The paper's are PSIPRED, Real-SPINE 3 and PSI-BLAST, and it has four more proteins.",
        f"`As the paper words them` takes {' and '.join(LITERAL.values())}; `foldstore features "
        "NAME` explains both.",
        "The paper prints its per-fold figures one row below their folds. They are put back here.",
    )
    return report


def _available(
    store: Store, report: Reproduction, choice: SourceChoice
) -> tuple[list[str], dict[str, str]]:
    """The sets whose inputs can be had, and the sources of those inputs."""
    ready, sources = {"aac", "neighbours"}, {}
    with store.reading() as db:
        source = choose_sources(db, DATASET, choice).get("pssm")
    with report.attempt("pssm_summary"):
        if source is None:
            raise FoldstoreError(
                "dd has no PSSMs. Load PSI-BLAST's ASCII PSSMs of its sequences with `foldstore "
                "load FOLDER --dataset dd`, or make them with `foldstore derive pssm --dataset dd "
                "--database BLAST_DATABASE`"
            )
        sources["pssm"] = source
        ready.add("pssm_summary")
    with report.attempt("motifs"):
        require_glam2()
        ready.add("motifs")
    for name, kind in PREDICTED.items():
        with report.attempt(name, "Or load a predictor's output into dd."):
            sources[kind] = predicted_source(store, DATASET, kind, choice)
            ready.add(name)
    return [name for name in RECIPE.features if name in ready], sources


def _fitted_once(original: LearnedSet) -> LearnedSet:
    """The set for runs that all have one training side and one test side."""
    kept: list[Learned] = []

    def fit(training: Training, **_: Any) -> Learned:
        if not kept:
            learned = original.fit(training)
            described: list[NDArray[np.floating]] = []

            def describe(queries: Queries) -> NDArray[np.floating]:
                if not described:
                    described.append(learned.describe(queries))
                return described[0]

            kept.append(replace(learned, describe=describe))
        return kept[0]

    return replace(original, function=fit)


def _add_tables(report: Reproduction, runs: Mapping[str, Run], forests: Mapping[str, Run]) -> None:
    rates, mcc, rivals = (
        read_published(f"pfp_rfsm_{name}", "fold") for name in ("rates", "mcc", "rivals")
    )
    report.add_table(
        "classifiers",
        "The six classifiers.",
        (
            {"classifier": name} | _summary(run, rates.loc["overall", name])
            for name, run in runs.items()
        ),
    )
    report.add_table(
        "groups",
        "The random forest by feature group.",
        (
            {"features": name}
            | _summary(run, rates.loc["overall", FOREST] if name[:3] == "all" else None)
            for name, run in forests.items()
        ),
    )
    ours = pd.DataFrame({name: 100 * _by_fold(run, "sensitivity") for name, run in runs.items()})
    report.add_table("table1", "Table 1: success rates.", _beside(ours, rates))
    report.add_table(
        "table2-mcc",
        "Tables 2 and 4: Matthews' correlation, with that of PFP-FunDSeqE as published.",
        _beside(pd.DataFrame({name: _by_fold(run, "mcc") for name, run in runs.items()}), mcc),
    )
    forest = {
        "PFP-RFSM": ours[FOREST],
        "no repeats": 100 * _by_fold(runs[FOREST].without_identical, "sensitivity"),
    }
    report.add_table(
        "table3",
        "Table 3: success rates beside the rivals' published ones.",
        _beside(pd.DataFrame(forest), rivals.assign(**{"PFP-RFSM": rates[FOREST]})),
    )


def _summary(run: Run, published: float | None) -> dict[str, Any]:
    return {
        "mean": 100 * run.balanced_accuracy,
        "mean" + PUBLISHED: published,
        "overall": 100 * run.accuracy,
        "mean, no repeats": 100 * run.without_identical.metric("balanced_accuracy"),
        "overall, no repeats": 100 * run.without_identical.metric("accuracy"),
        "overall, no near copies": 100 * run.without_copies.metric("accuracy"),
        "run": run.run_id,
    }


def _by_fold(scores: Any, metric: str) -> pd.Series:
    column = scores.per_class[metric]
    return pd.concat([column, pd.Series({"overall": column.mean()})])


def _beside(ours: pd.DataFrame, published: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """A row per fold: our columns, each with its published twin, then the other published ones."""
    for fold, theirs in published.iterrows():
        row = {"fold": "mean" if fold == "overall" else fold}
        for name, column in ours.items():
            row |= {name: column.get(fold), name + PUBLISHED: theirs.get(name)}
        yield row | theirs.drop(ours.columns, errors="ignore").to_dict()
