"""Comparing feature combinations, models, recipes or stored runs on the same folds."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from foldstore.analysis.evaluation import SELECTORS, gather_for, read_run, resolve, save_run
from foldstore.analysis.folds import TRAIN, make_folds
from foldstore.analysis.gathering import name_sets
from foldstore.analysis.parameters import Names, split_names
from foldstore.analysis.ranking import Comparison, check_level, choose_metric, merit, rank
from foldstore.analysis.run import Run
from foldstore.analysis.settings import Settings
from foldstore.analysis.splitter import grouped_holdout
from foldstore.analysis.study import Study
from foldstore.analysis.validation import validate
from foldstore.errors import UsageError
from foldstore.store.connection import Store

Candidate: TypeAlias = tuple[tuple[str, ...], Settings]

HOLDOUT = 0.25
"""The share of proteins that a search does not see."""

MOST_SETS_EXHAUSTED = 4


def compare(
    store: Store,
    dataset: str | None = None,
    target: str = "class",
    features: str | Sequence[Names] | None = None,
    *,
    models: Any = None,
    recipes: Names = None,
    runs: str | Sequence[int | str | Run] | None = None,
    leave_one_out: bool = False,
    search: bool = False,
    metric: str | None = None,
    level: float = 0.05,
    **options: Any,
) -> Comparison:
    """Run every combination in `features` with every model, and every recipe, and rank them.

    One combination with one model is compared with each of its sets alone.
    """
    check_level(level)
    if isinstance(dataset, list | tuple):
        runs = dataset
    models, recipes = models or options.pop("model", None), recipes or options.pop("recipe", None)
    if runs:
        if features or models or recipes or leave_one_out or search:
            raise UsageError("compare stored runs, or features and models, but not both at once")
        return rank(_read_runs(store, runs), metric, level, options.get("seed") or 0)
    selectors = {name: options.pop(name, None) for name in SELECTORS}
    options["tested_apart"] = bool(selectors["test_dataset"])
    given = [features] if isinstance(features, str) else features or []
    candidates = [
        resolve(sets, **{**options, "model": model})
        for sets in given or ([None] if models and not recipes else [])
        for model in _list_models(models)
    ] + [resolve(None, name, **options) for name in split_names(recipes)]
    names = name_sets([name for sets, _ in candidates for name in sets])
    if not names:
        raise UsageError("give --features once for each combination, or --recipe, or stored runs")
    candidates = _expand(candidates, len(names), leave_one_out, search)
    choices = [settings for _, settings in candidates]
    study = gather_for(store, dataset, target, names, choices, **selectors)
    if search:
        found = search_sets(study, list(dict.fromkeys(choices)), metric, level)
        return replace(found, holdout=found.holdout and save_run(store, found.holdout, study))
    folds, made = make_folds(study, choices[0]), []
    for sets, settings in candidates:
        run = validate(study.select(sets), settings, folds)
        choose_metric(run, metric)
        made.append(save_run(store, run, study))
    return rank(made, metric, level, choices[0].seed, against_first=leave_one_out)


def search_sets(
    study: Study, choices: Sequence[Settings], metric: str | None = None, level: float = 0.05
) -> Comparison:
    """Find the best combination and model on part of a study, and score it on the rest.

    A few sets are tried in all combinations. Of more, the best is added until none helps.
    """
    first = choices[0]
    if first.cv == "split":
        unseen = make_folds(study, first)[0] != TRAIN
    else:
        unseen = grouped_holdout(study.groups, study.labels, HOLDOUT, first.seed)
    seen, names = study.take(~unseen), study.features
    tried: dict[Run, Settings] = {}

    def attempt(sets: Sequence[str], settings: Settings) -> float:
        inner = replace(settings, cv="grouped") if settings.cv == "split" else settings
        run = validate(seen.select(sets), inner)
        tried[run] = settings
        return merit(run, choose_metric(run, metric))

    for settings in choices:
        if len(names) <= MOST_SETS_EXHAUSTED:
            for size in range(1, len(names) + 1):
                for sets in combinations(names, size):
                    attempt(sets, settings)
            continue
        kept: list[str] = []
        best = -np.inf
        while merits := {n: attempt([*kept, n], settings) for n in names if n not in kept}:
            if max(merits.values()) <= best:
                break
            kept.append(max(merits, key=merits.__getitem__))
            best = merits[kept[-1]]
    ranked = rank(list(tried), metric, level, first.seed)
    winner = ranked.runs[0]
    sides = replace(study, rows=study.rows.assign(split=np.where(unseen, "test", "train")))
    final = replace(tried[winner], cv="split", folds=None, repeats=1)
    return replace(ranked, holdout=validate(sides.select(winner.features), final))


def _read_runs(store: Store, runs: str | Sequence[int | str | Run]) -> list[Run]:
    given = [runs] if isinstance(runs, str) else runs
    found = [each for each in given if isinstance(each, Run)]
    names = split_names([str(each) for each in given if not isinstance(each, Run)])
    found += {run.run_id: run for run in (read_run(store, name) for name in names)}.values()
    if len(found) < 2:
        raise UsageError("name at least two different runs to compare")
    return found


def _list_models(models: Any) -> list[Any]:
    """A comma starts another model unless a parameter follows it, as in `svm,rf:trees=9,rate=1`."""
    given = models if isinstance(models, list | tuple) else [models]
    parts = (re.split(r",(?![^:,]*=)", each) if isinstance(each, str) else [each] for each in given)
    return [model for part in parts for model in part] or [None]


def _expand(
    candidates: list[Candidate], sets: int, leave_one_out: bool, search: bool
) -> list[Candidate]:
    candidates = list({(frozenset(each[0]), each[1]): each for each in candidates}.values())
    names, settings = candidates[0]
    if leave_one_out and (search or len(candidates) > 1 or sets < 2):
        raise UsageError("--leave-one-out takes one combination of several sets, and one model")
    if len(candidates) == 1 and sets < 2:
        raise UsageError("there is only one thing to compare: give more --features or --model")
    if search or len(candidates) > 1:
        return candidates
    parts = combinations(names, sets - 1 if leave_one_out else 1)
    return [*candidates, *((part, settings) for part in parts)]
