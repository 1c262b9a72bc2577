"""Fitting learned sets, a scale and a model on a training side, and applying them to new rows."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from foldstore.analysis.estimators import Answer, Estimator, Guess
from foldstore.analysis.kernels import chunks
from foldstore.analysis.learning import Learned, Queries, Training
from foldstore.analysis.models import find_model
from foldstore.analysis.scaling import Scaler
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Study
from foldstore.analysis.tuning import Examples, Tuned
from foldstore.errors import FoldstoreError, UsageError

_THREADED_ROWS = 3000


class Answers(NamedTuple):
    predicted: NDArray[Any]
    probability: NDArray[np.float64]
    """Of the predicted label. NaN for a number."""


@dataclass(frozen=True, eq=False)
class Fitted:
    learned: tuple[Learned, ...]
    scaler: Scaler
    estimator: Estimator
    labels: NDArray[Any] | None
    """The labels that it can predict, or None if it predicts a number."""
    chosen: Mapping[str, float]
    """The parameters that tuning chose."""

    def predict(self, blocks: Sequence[NDArray[Any]], queries: Queries | None = None) -> Answers:
        """Answer for rows of the stored sets, in the study's order. Learned sets need `queries`."""
        if queries is not None:
            blocks = [*blocks, *(each.describe(queries) for each in self.learned)]
        answers = [
            self.estimator.answer(self.scaler.apply([block[rows] for block in blocks]))
            for rows in chunks(len(blocks[0]))
        ] or [(np.empty(0, np.int64), np.empty(0))]
        predicted, probability = map(np.concatenate, zip(*answers, strict=True))
        return decode((predicted, probability), self.labels)


def fit(study: Study, settings: Settings, chosen: Mapping[str, float] | None = None) -> Fitted:
    """Learn from all the rows of a study. Parameters that are already `chosen` are not tuned."""
    check_fit(study, settings)
    with explained(settings, len(study)):
        return fit_unchecked(study, settings, chosen)


def fit_unchecked(
    study: Study, settings: Settings, chosen: Mapping[str, float] | None = None
) -> Fitted:
    learned, scaler, examples = prepare(study, settings)
    tuned = tune(examples, settings, chosen)
    estimator = train(tuned, examples)
    return Fitted(learned, scaler, estimator, examples.labels, tuned.chosen)


def check_fit(study: Study, settings: Settings) -> None:
    """Refuse, before any work, what cannot be learned from these rows."""
    distinct = len(pd.unique(study.labels))
    if distinct < 2:
        value = f"only the value {study.labels[0]}" if distinct else "no value"
        raise FoldstoreError(f"{study.origin.target} has {value}, so there is nothing to learn")
    if study.numeric and settings.balance:
        raise UsageError("--balance weighs labels, and this target is a number")
    for each in study.learned:
        if each.needs_classes and study.numeric:
            raise UsageError(f"{each.name} is learned from labels, and this target is a number")
    rows = int((study.rows["split"] != "test").sum()) if settings.cv == "split" else len(study)
    find_model(settings).check(rows, 0 if study.numeric else distinct)


def prepare(study: Study, settings: Settings) -> tuple[tuple[Learned, ...], Scaler, Examples]:
    """Fit the learned sets and the scale, and give the training side as numbers."""
    groups = study.groups if settings.keeps_groups else study.ranks
    learned = tuple(
        each.fit(
            Training(
                study.batch,
                study.labels,
                # The test side of a given split may well have relatives in training.
                groups if settings.cv == "grouped" else study.ranks,
                study.hits.mirrored(),
                study.tracks,
                settings.seed,
                study.references.get(str(each)),
            )
        )
        for each in study.learned
    )
    blocks = [*(block.values for block in study.blocks), *(each.values for each in learned)]
    scaler = Scaler.fit(blocks, "none" if find_model(settings).pretrained else settings.scaling)
    edges = pairwise(accumulate((block.shape[1] for block in blocks), initial=0))
    sets = {name: slice(*ends) for name, ends in zip(study.features, edges, strict=True)}
    targets, labels = study.labels, None
    if not study.numeric:
        targets, labels = pd.factorize(targets, sort=True)
    weights = np.ones(len(study))
    if settings.balance:
        sizes = np.bincount(targets)
        weights = sizes.mean() / sizes[targets]
    examples = Examples(scaler.apply(blocks), targets, groups, weights, settings.seed, labels, sets)
    return learned, scaler, examples


def tune(examples: Examples, settings: Settings, chosen: Mapping[str, float] | None) -> Tuned:
    return find_model(settings).tune(examples, chosen or {}) if examples.varied else Tuned(Guess())


def train(tuned: Tuned, examples: Examples) -> Estimator:
    estimator = copy(tuned.estimator) if examples.varied else Guess()
    return estimator.fit(examples.values, examples.targets, examples.weights)


def decode(answer: Answer, labels: NDArray[Any] | None) -> Answers:
    predicted, probability = answer
    return Answers(predicted if labels is None else labels[predicted], probability.astype(float))


@contextmanager
def explained(settings: Settings, rows: int) -> Iterator[None]:
    """Turn a model's refusal of the data into a message, and silence its library's advice."""
    # On small matrices BLAS threads gain nothing, and on a busy machine they spin for minutes.
    threads = 1 if rows < _THREADED_ROWS else None
    with warnings.catch_warnings(), threadpool_limits(threads, "blas"):
        if settings.estimator is None:
            # Tuning tries parameters that do not converge, and rare labels are usual here.
            warnings.filterwarnings("ignore", module="sklearn")
        try:
            yield
        except (ValueError, np.linalg.LinAlgError) as error:
            raise FoldstoreError(f"cannot fit {settings.model} on these data: {error}") from error
