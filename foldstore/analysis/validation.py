"""Testing a model on every fold of a study."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from foldstore import __version__
from foldstore.analysis import fitting
from foldstore.analysis.fitting import Answers
from foldstore.analysis.folds import TRAIN, make_folds
from foldstore.analysis.homology import near_copies
from foldstore.analysis.kernels import KERNEL_ROWS
from foldstore.analysis.learning import Queries
from foldstore.analysis.models import find_model
from foldstore.analysis.run import Run
from foldstore.analysis.scores import in_natural_order
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Study
from foldstore.analysis.tuning import Examples, Tuned
from foldstore.batch import Batch
from foldstore.errors import FoldstoreError
from foldstore.pipeline.workers import Workers
from foldstore.progress import progress
from foldstore.text import some

MOST_REFITS = 5_000
"""The most rows of a jackknife that has to fit its model again for each."""

LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas", "duckdb")


def validate(study: Study, settings: Settings, folds: NDArray[np.int64] | None = None) -> Run:
    """Predict each test row from its training side. `folds` replace those of the settings."""
    check_run(study, settings)
    folds = make_folds(study, settings) if folds is None else folds
    if not study.numeric and not _can_learn(study, folds[0]):
        single = not study.rows["label"].duplicated().any()
        why = "each has only one protein" if single else "the proteins of each are all on one side"
        advice = "; use a broader target" * (single or settings.cv == "grouped")
        advice += ", or --cv kfold" * (not single and settings.cv == "grouped")
        raise FoldstoreError(
            f"no {study.origin.target} can be learned, as {why} "
            f"({some(in_natural_order(study.labels))}){advice}"
        )
    parts, chosen = [], []
    with fitting.explained(settings, len(study)):
        if settings.cv == "jackknife":
            answers, parameters = _jackknife(study, settings)
            parts.append(_tabulate(0, folds[0], np.arange(len(study)), answers))
            chosen.append(dict(parameters))
        else:
            tests = [(r, k) for r, each in enumerate(folds) for k in np.unique(each[each != TRAIN])]
            with progress("folds", len(tests)) as advance:
                for repeat, fold in tests:
                    rows = np.flatnonzero(folds[repeat] == fold)
                    answers, parameters = _test(study, settings, rows)
                    parts.append(_tabulate(repeat, fold, rows, answers))
                    chosen.append(dict(parameters))
                    advance(1)
    answered = pd.concat(parts).sort_values(["repeat", "row"], ignore_index=True)
    nearest = np.array([_nearest_copies(study, each) for each in folds])
    notes = [*study.origin.notes, *find_model(settings).disclose(study.batch.sequences)]
    return Run(
        origin=replace(study.origin, notes=list(dict.fromkeys(notes))),
        settings=settings,
        features=study.features,
        versions={block.name: block.version for block in study.blocks},
        rows=study.rows.drop(columns="sequence"),
        answers=answered.assign(copy=nearest[answered["repeat"] - 1, answered["row"]]),
        chosen=chosen,
        libraries={"foldstore": __version__, **{name: version(name) for name in LIBRARIES}},
    )


def check_run(study: Study, settings: Settings) -> None:
    """Refuse, before any work, a run that cannot succeed."""
    fitting.check_fit(study, settings)
    if settings.cv != "jackknife":
        return
    for each in study.learned:
        if each.costly:
            raise FoldstoreError(
                f"{each.name} is too slow to be learned again for every protein of a jackknife; "
                "use --cv grouped or --cv kfold"
            )
    quick = (
        ["transfer"]
        if study.learned
        else ["transfer", "ridge", "rf", *["svm"] * (not study.numeric)]
    )
    _limit_jackknife(len(study), KERNEL_ROWS if find_model(settings).name in quick else MOST_REFITS)


def _tabulate(repeat: int, fold: Any, rows: NDArray[Any], answers: Answers) -> pd.DataFrame:
    return pd.DataFrame({"repeat": repeat + 1, "fold": fold + 1, "row": rows, **answers._asdict()})


def _test(
    study: Study, settings: Settings, rows: NDArray[Any], chosen: Mapping[str, float] | None = None
) -> tuple[Answers, Mapping[str, float]]:
    """Answer for these rows from all the others."""
    others = np.delete(np.arange(len(study)), rows)
    fitted = fitting.fit_unchecked(study.take(others), settings, chosen)
    queries = None
    if study.learned:
        batch = Batch(study.rows["sequence"].iloc[rows].tolist())
        queries = Queries(batch, study.hits.between(rows, others))
    return fitted.predict([block.values[rows] for block in study.blocks], queries), fitted.chosen


def _jackknife(study: Study, settings: Settings) -> tuple[Answers, Mapping[str, float]]:
    """Scale and tune once, on all the rows. Learned sets read labels, so they are fitted anew."""
    _, _, examples = fitting.prepare(study, settings)
    tuned = fitting.tune(examples, settings, None)
    # A set that only votes on its own row cannot carry that row's label into the fit.
    fitted_on = set(map(str, study.learned)) - set(getattr(tuned.estimator, "voters", ()))
    shortcut = None if fitted_on else getattr(tuned.estimator, "jackknife", None)
    if shortcut and (answer := shortcut(examples.values, examples.targets, examples.weights)):
        used = {name: value for name, value in tuned.chosen.items() if name != "landmarks"}
        return fitting.decode(answer, examples.labels), used
    _limit_jackknife(len(study), MOST_REFITS)
    with progress("proteins", len(study)) as advance, threadpool_limits(1):

        def leave_out(row: int) -> Answers:
            advance(1)
            if study.learned:
                return _test(study, settings, np.array([row]), tuned.chosen)[0]
            return _refit_without(row, tuned, examples)

        answers = list(Workers().map(leave_out, range(len(study))))
    return Answers(*map(np.concatenate, zip(*answers, strict=True))), tuned.chosen


def _refit_without(row: int, tuned: Tuned, examples: Examples) -> Answers:
    others = examples.take(np.delete(np.arange(len(examples)), row))
    answer = fitting.train(tuned, others).answer(examples.values[[row]])
    return fitting.decode(answer, others.labels)


def _can_learn(study: Study, folds: NDArray[np.int64]) -> bool:
    return pd.Series(folds).groupby(study.labels).nunique().max() > 1


def _limit_jackknife(rows: int, limit: int) -> None:
    if rows > limit:
        raise FoldstoreError(
            f"this jackknife takes at most {limit:,} proteins, and the run has {rows:,}; "
            "use --cv grouped or --cv kfold"
        )


def _nearest_copies(study: Study, folds: NDArray[np.int64]) -> NDArray[Any]:
    """For each row, whether another fold has an `identical` or a `similar` protein."""
    found = near_copies(study.batch.sequences, study.links, folds)
    return np.select([found.identical, found.similar], ["identical", "similar"], "")
