"""Dai et al. (2013): structural class from the content and positions of secondary structure."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
from loky import ProcessPoolExecutor

from foldstore.analysis.evaluation import save_run
from foldstore.analysis.gathering import gather
from foldstore.analysis.papers import pbf_plots
from foldstore.analysis.papers.inputs import (
    choose_benchmarks,
    predicted_source,
    require_benchmark,
    run_recipe,
)
from foldstore.analysis.papers.report import PUBLISHED, Reproduction, audited, read_published
from foldstore.analysis.recipes import RECIPES
from foldstore.analysis.run import Run
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Study
from foldstore.analysis.validation import validate
from foldstore.cores import cores
from foldstore.pipeline.workers import Workers
from foldstore.progress import progress
from foldstore.store.connection import Store
from foldstore.store.datasets import SourceChoice
from foldstore.store.tracks import read_batch

RECIPE = RECIPES["pbf"]
DATASETS = ("25pdb", "640", "fc699", "1189")
CLASSES = ("a", "b", "c", "d")
MOST_PROCESSES = 8

POSITION = "ss_position"
CONTENT = ("content", "cmv", "maxseg", "nmaxseg", "avgseg", "navgseg", "pattern", "appa", "tpm")
SINGLES = (*(f"ss_{name}" for name in CONTENT), POSITION)
WITH_POSITION = tuple(f"{name},{POSITION}" for name in SINGLES[:-1])
WITH_CONTENT = tuple(f"{name},ss_content" for name in SINGLES[1:-1])
COMBINED = ("ss_cbf11", ",".join(RECIPE.features))
LIMITED = tuple(f"{POSITION}:k={k}" for k in pbf_plots.LIMITS)
ROWS = (*COMBINED, *SINGLES, *WITH_POSITION, *WITH_CONTENT, *LIMITED)

TABLES = {
    "table3": ("Table 3: each set alone.", SINGLES),
    "table4": ("Table 4: each content set with ss_position.", WITH_POSITION),
    "figure3": ("Figure 3: each content set with ss_content instead.", WITH_CONTENT),
    "table5": ("Table 5: PBF11CBF-PSSE, and the same without ss_position.", COMBINED),
    "table6": ("Table 6: ss_position with distances up to k.", LIMITED),
}


def reproduce(store: Store, datasets: Sequence[str], choice: SourceChoice) -> Reproduction:
    report = Reproduction(
        "pbf",
        "pbf: Dai, Li, Liu, Yao, Cao and He, BMC Bioinformatics 14:152 (2013).\n"
        "Accuracy in percent, by jackknife; for each class, the published figure is in brackets.",
    )
    studies = {}
    sets = {name: None for row in ROWS for name in row.split(",")}
    for name in choose_benchmarks("pbf", datasets, DATASETS):
        with report.attempt(name):
            require_benchmark(store, name)
            source = {"ss": predicted_source(store, name, "ss", choice)}
            studies[name] = gather(store, name, "class", list(sets), source=source)
    if not studies:
        return report
    runs, nested = _run_all(store, studies)
    published = read_published("pbf", "dataset", "method")
    for table, (caption, rows) in TABLES.items():
        chosen = ((name, row) for name in studies for row in rows)
        report.add_table(table, caption, (_row(*key, runs[key], published) for key in chosen))
    report.add_table("rivals", "Table 5: the rivals, as published.", _rivals(studies, published))
    report.add_table(
        "nested",
        "PBF11CBF-PSSE by jackknife, and in ten folds that are each scaled and tuned apart.",
        (
            {
                "dataset": name,
                "published": published.loc[(name, COMBINED[1]), "overall"],
                "jackknife": 100 * runs[name, COMBINED[1]].accuracy,
                "nested": 100 * run.accuracy,
                **audited(run),
            }
            for name, run in nested.items()
        ),
    )
    _add_plots(store, report, studies)
    report.add_notes_of((name, runs[name, POSITION]) for name in studies)
    report.add_notes(
        "The paper's secondary structure is PSIPRED's. Where column ss says esm2, the benchmark "
        "has none, and the strings are those of `foldstore derive ss`.",
        "The content features reproduce, and the gain that the paper reports from ss_position "
        "does not. The paper does not list its eleven content features: ss_cbf11 is a reading.",
    )
    return report


def _run_all(
    store: Store, studies: Mapping[str, Study]
) -> tuple[dict[tuple[str, str], Run], dict[str, Run]]:
    tasks = {
        (name, row): study.select(row.split(",")) for name, study in studies.items() for row in ROWS
    }
    settings = Settings(RECIPE.model, "jackknife", scaling=RECIPE.scaling)
    runs, nested = {}, {}
    with progress("reproducing pbf", len(tasks) + len(studies)) as advance, _workers() as workers:
        tested = workers.map(partial(validate, settings=settings), tasks.values())
        for (key, study), run in zip(tasks.items(), tested, strict=True):
            runs[key] = save_run(store, run, study)
            advance(1)
        for name, study in studies.items():
            nested[name] = run_recipe(store, study.select(RECIPE.features), RECIPE, "kfold")
            advance(1)
    return runs, nested


@contextmanager
def _workers() -> Iterator[Workers]:
    """A process for each core: much of a jackknife is in Python, where threads take turns."""
    if cores() == 1:
        yield Workers()
        return
    one_thread = dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"
    )
    with ProcessPoolExecutor(size := min(cores(), MOST_PROCESSES), env=one_thread) as pool:
        yield Workers(size, pool)


def _row(dataset: str, features: str, run: Run, published: pd.DataFrame) -> dict[str, Any]:
    theirs = published.reindex([(dataset, features)]).iloc[0]
    ours = 100 * run.per_class["sensitivity"]
    row: dict[str, Any] = {"dataset": dataset, "ss": run.origin.sources["ss"], "features": features}
    for label in CLASSES:
        row |= {label: ours.get(label), label + PUBLISHED: theirs[label]}
    return row | {"overall": 100 * run.accuracy, "published": theirs["overall"]} | audited(run)


def _rivals(studies: Mapping[str, Study], published: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for name in studies:
        for method, figures in published.loc[name].iterrows():
            if method not in ROWS:
                yield {"dataset": name, "method": method, **figures}


def _add_plots(store: Store, report: Reproduction, studies: Mapping[str, Study]) -> None:
    distances = {}
    for name, study in studies.items():
        with store.reading() as db:
            ids, source = study.rows["protein_id"].to_numpy(), study.origin.sources["ss"]
            batch = read_batch(db, ids, {"ss": source})
        distances[name] = pbf_plots.count_distances(batch, study.labels)
    report.add_table(
        "figure4",
        "Figure 4: the percentage of the distances within a state that are k or less.",
        pbf_plots.cumulative_shares(distances),
    )
    first, tables = next(iter(studies)), report.tables
    report.figures = {
        "figure1": pbf_plots.helix_distances(first, distances[first], shortest=1),
        "figure2": pbf_plots.helix_distances(first, distances[first], shortest=2),
        "figure3": pbf_plots.combinations(tables["table3"], tables["table4"], tables["figure3"]),
        "figure4": pbf_plots.cumulative(tables["figure4"]),
        "figure5": pbf_plots.limited(tables["table3"], tables["table6"]),
    }
