"""Bae et al.: classes a, b and d from a library of tripeptides' angles, by Mahalanobis distance."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from foldstore.analysis.gathering import gather
from foldstore.analysis.learned.tripeptides import ENTRIES, best_angles
from foldstore.analysis.papers.inputs import require_benchmark, run_recipe
from foldstore.analysis.papers.report import Reproduction, audited
from foldstore.analysis.parameters import parse_named
from foldstore.analysis.recipes import RECIPES
from foldstore.analysis.run import Run
from foldstore.analysis.sources import HEAD_SOURCE
from foldstore.analysis.study import Study
from foldstore.errors import FoldstoreError, UsageError
from foldstore.store.connection import Store
from foldstore.store.datasets import (
    SourceChoice,
    choose_sources,
    dataset_names,
    find_dataset,
    read_members,
)
from foldstore.text import count

RECIPE = RECIPES["torsion-lda"]
(SET,) = RECIPE.features
CLASSES = ("a", "b", "d")
TESTED_PER_CLASS = 50
PUBLISHED_ACCURACY = 93.3
FALLBACK = "25pdb"

NO_LIBRARY = (
    "torsion-lda builds its library from the backbone angles of structures, and the store has "
    "none. Load PDB or mmCIF files, or DSSP's output:\n"
    "  foldstore load FOLDER --dataset structures\n"
    "A few thousand chains, such as a PISCES list, fill the library. To classify SCOPe's domains "
    f"instead of {FALLBACK}, also load an ASTRAL FASTA file:\n"
    "  foldstore load ASTRAL.fa --dataset scope"
)


def reproduce(
    store: Store, datasets: Sequence[str], choice: SourceChoice, library: str | None = None
) -> Reproduction:
    if len(datasets) > 1:
        raise UsageError("torsion-lda classifies one dataset at a time")
    library = _choose_library(store, library)
    dataset = _choose_dataset(store, datasets)
    report = Reproduction(
        "torsion-lda",
        'torsion-lda: Bae, Jung, Ahn and Son, "Protein Fold Classification with Backbone Torsional '
        'Characters Using Multi-Class Linear Discriminant Analysis".\n'
        f"Classes a, b and d of {dataset}, with a library from {library}; rates in percent.",
    )
    with store.reading() as db:
        source = best_angles(db, library).source
        sources = choose_sources(db, dataset, choice)
    if library == dataset:
        sources["torsions"] = source

    def study_of(features: str) -> Study:
        return gather(store, dataset, "class", features, labels=CLASSES, source=sources)

    leaky = _draw_test_side(study_of(f"{SET}:library={library}:homologs=keep"))
    runs = _readings(store, leaky, "split")
    report.add_table(
        "paper",
        f"The paper's protocol: {runs[0].n} proteins are tested, and the library of "
        f"{_size(leaky)} is not cleared of them or of their homologs.",
        (_row(run) | {"published": PUBLISHED_ACCURACY} | _audit(run) for run in runs),
    )
    report.add_notes(f"The library's angles are from the source {source}.", *runs[0].notes)
    with report.attempt("the protocol without homologs"):
        clean = study_of(SET if library == dataset else f"{SET}:library={library}")
        runs = _readings(store, clean, "grouped")
        report.add_table(
            "clean",
            f"No leak: all {runs[0].n:,} proteins are tested in grouped folds, and the library of "
            f"{_size(clean)} holds no tested protein or homolog.",
            (_row(run) | _audit(run) for run in runs),
        )
    if "backbone" in sources:
        with report.attempt("the run on the proteins' own angles"):
            run = run_recipe(store, study_of("torsion_content"), RECIPE, "grouped")
            caption = "For comparison, each protein's own angles: no prediction from sequence."
            report.add_table("observed", caption, [_row(run) | _audit(run)])
    report.add_notes(
        "The text allows each of these readings. `balanced` is the mean of the three classes.",
        "The paper's test proteins are not listed, so a seeded draw stands for them; with 150, a "
        "rate is uncertain by about 8 points. Its CASP7 set (91.1) is not available.",
    )
    return report


def _choose_library(store: Store, library: str | None) -> str:
    """The dataset that is named, else the one with the most angles from structures."""
    if not store.path.exists():
        raise FoldstoreError(NO_LIBRARY)
    with store.reading() as db:
        if library:
            return find_dataset(db, library)
        offers = [(best_angles(db, name), name) for name in dataset_names(db)]
    if not (offers := [offer for offer in offers if offer[0].source not in ("", HEAD_SOURCE)]):
        raise FoldstoreError(NO_LIBRARY)
    return max(offers)[1]


def _choose_dataset(store: Store, named: Sequence[str]) -> str:
    """The dataset that is named, else the one whose smallest class is largest, else a benchmark."""
    with store.reading() as db:
        if named and named[0].lower() != FALLBACK:
            return find_dataset(db, named[0])
        sizes = {
            name: min((read_members(db, name)["class"] == label).sum() for label in CLASSES)
            for name in sorted(dataset_names(db))
        }
    if not named and max(sizes.values()) > 2:
        return max(sizes, key=sizes.__getitem__)
    require_benchmark(store, FALLBACK)
    return FALLBACK


def _draw_test_side(study: Study) -> Study:
    """Test on 50 proteins of each class, or on half of a class that has under 100."""
    draws = pd.Series(np.random.default_rng(0).random(len(study))[study.ranks]).groupby(
        study.labels
    )
    tested = draws.rank() <= np.minimum(draws.transform("size") // 2, TESTED_PER_CLASS)
    return replace(study, rows=study.rows.assign(split=np.where(tested, "test", "train")))


def _readings(store: Store, study: Study, cv: str) -> list[Run]:
    (learned,) = study.learned
    runs = []
    for entry, covariance in product(ENTRIES, ("pooled", "separate")):
        reading = replace(learned, changed={"entry": entry, **learned.changed})
        references = {str(reading): batch for batch in study.references.values()}
        variant = replace(study, learned=(reading,), references=references)
        runs.append(
            run_recipe(store, variant, RECIPE, cv, model=f"mahalanobis:covariance={covariance}")
        )
    return runs


def _size(study: Study) -> str:
    sizes = (count(len(batch), "protein") for batch in study.references.values())
    return next(sizes, "each training side")


def _row(run: Run) -> dict[str, Any]:
    entry = parse_named(run.features[0])[1].get("entry", "own angles")
    covariance = parse_named(run.settings.model)[1].get("covariance", "pooled")
    rates = {**100 * run.per_class["sensitivity"], "balanced": 100 * run.balanced_accuracy}
    return {"entry": entry, "covariance": covariance, **rates}


def _audit(run: Run) -> dict[str, Any]:
    return audited(run, "balanced_accuracy")
