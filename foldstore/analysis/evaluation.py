"""Evaluating a model on a dataset, and keeping the run in the store."""

import os
from dataclasses import asdict, replace
from typing import Any

from foldstore.analysis.display import as_json
from foldstore.analysis.folds import make_folds
from foldstore.analysis.gathering import gather, name_sets
from foldstore.analysis.kept import pack_inputs
from foldstore.analysis.models import find_model
from foldstore.analysis.parameters import Names
from foldstore.analysis.recipes import RECIPES
from foldstore.analysis.run import Run, check_folds_file
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Origin, Study
from foldstore.analysis.validation import check_run, validate
from foldstore.errors import UsageError, unknown_name
from foldstore.store.connection import Store
from foldstore.store.datasets import SourceChoice, find_dataset
from foldstore.store.models import write_kept_inputs
from foldstore.store.runs import StoredRun, read_stored_run, stored_run_ids, write_run

SELECTORS = ("test_dataset", "task", "group", "source", "labels")
"""The options that shape a study. The others make its settings."""


def evaluate(
    store: Store,
    dataset: str | None,
    target: str = "class",
    features: Names = None,
    *,
    export_folds: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Run:
    """Score a model and store the run. The options are those of `resolve` and `gather_for`."""
    selectors = {name: options.pop(name, None) for name in SELECTORS}
    names, settings = resolve(features, tested_apart=bool(selectors["test_dataset"]), **options)
    if export_folds is not None:
        check_folds_file(export_folds)
    study = gather_for(store, dataset, target, names, [settings], **selectors)
    run = save_run(store, validate(study, settings), study)
    if export_folds is not None:
        run.export_folds(export_folds)
    return run


def resolve(
    features: Names, recipe: str | None = None, tested_apart: bool = False, **options: Any
) -> tuple[tuple[str, ...], Settings]:
    """The sets and the settings of a request. Options that are not None override a recipe."""
    given = {name: value for name, value in options.items() if value is not None}
    model = given.get("model")
    if recipe is None and isinstance(model, str) and model.strip().lower() in RECIPES:
        recipe = given.pop("model")
    if recipe is not None:
        if (found := RECIPES.get(recipe.strip().lower())) is None:
            raise UsageError(unknown_name("recipe", recipe, RECIPES))
        features = features or found.features
        given = {"model": found.model, "scaling": found.scaling} | given
    if model is not None and not isinstance(model, str):
        from foldstore.analysis.adapters import describe_estimator

        given |= {"model": describe_estimator(model), "estimator": model}
    settings = Settings.parse(given, tested_apart)
    found_model, names = find_model(settings), name_sets(features)
    if names:
        found_model.check_sets(names)
    return names, settings


def gather_for(
    store: Store,
    dataset: str | None,
    target: str,
    features: Names,
    candidates: list[Settings],
    *,
    test_dataset: str | None = None,
    task: str | None = None,
    group: Names = (),
    source: SourceChoice = None,
    labels: Names = None,
    linked: bool = True,
) -> Study:
    """The study for settings that share their folds, unless one of them cannot be run."""
    settings = candidates[0]
    if group and (settings.cv != "grouped" or isinstance(settings.folds, str)):
        raise UsageError("only --cv grouped deals its folds by groups: use that, or drop --group")
    for estimator in (each.estimator for each in candidates if each.estimator is not None):
        from foldstore.analysis.adapters import task_of

        task = task_of(estimator, target, task)

    def check(study: Study) -> None:
        for each in candidates:
            check_run(study, each)
        if settings.cv in ("split", "given"):
            make_folds(study, settings)

    return gather(
        store,
        dataset,
        target,
        features,
        test_dataset=test_dataset,
        task=task,
        group=group,
        source=source,
        labels=labels,
        folds=settings.folds if isinstance(settings.folds, str) else None,
        keep_splits=settings.cv == "split",
        check=check,
        linked=linked,
    )


def save_run(store: Store, run: Run, study: Study) -> Run:
    """Store a run of this study, pin all that it read, and return it with its number."""
    kept = pack_inputs(study.select(run.features))
    record = {
        "origin": asdict(run.origin),
        "settings": run.settings.to_dict(),
        "features": run.features,
        "versions": run.versions,
        "chosen": run.chosen,
        "libraries": run.libraries,
        "scores": {"n": run.scores.n, **run.scores.summary()},
    }
    with store.writing() as db:
        run_id, created = write_run(db, StoredRun(as_json(record), run.rows, run.answers))
        write_kept_inputs(db, f"run {run_id}", kept)
    return replace(run, run_id=run_id, created=created)


def read_run(store: Store, name: int | str) -> Run:
    """The stored run of this number, or the `last`."""
    with store.reading() as db:
        stored = read_stored_run(db, name)
    record = stored.record
    return Run(
        Origin(**record["origin"]),
        Settings(**record["settings"]),
        tuple(record["features"]),
        record["versions"],
        stored.rows,
        stored.answers,
        record["chosen"],
        record["libraries"],
        stored.run_id,
        stored.created,
    )


def run_ids(store: Store, dataset: str | None = None) -> list[int]:
    """The numbers of all the runs, or of those that were trained on one dataset."""
    with store.reading() as db:
        return stored_run_ids(db, dataset and find_dataset(db, dataset))
