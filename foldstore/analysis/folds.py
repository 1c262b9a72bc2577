"""Dividing a study's rows into folds."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldstore.analysis.scores import in_natural_order
from foldstore.analysis.settings import MOST_FOLDS, Settings
from foldstore.analysis.splitter import grouped_folds
from foldstore.analysis.study import Study
from foldstore.errors import FoldstoreError

TRAIN = -1
"""The fold of a row that is never tested."""


def make_folds(study: Study, settings: Settings) -> NDArray[np.int64]:
    """For each repeat and row, the fold in which the row is tested, from 0."""
    if settings.cv == "jackknife":
        return np.arange(len(study))[None]
    if settings.cv == "split":
        return _from_split(study)[None]
    if isinstance(settings.folds, str):
        return _from_attribute(study, settings.folds)[None]
    grouped = settings.cv == "grouped"
    groups = study.groups if grouped else study.ranks
    available = len(np.unique(groups))
    count = settings.folds or min(5 if grouped else 10, max(available, 2))
    if count > available:
        what = "groups of related proteins" if grouped else "proteins"
        raise FoldstoreError(
            f"{count} folds need at least {count} {what}, and this run has {available}"
            + "; variants of one protein need --folds ATTRIBUTE, or --cv kfold" * grouped
        )
    seeds = np.random.SeedSequence(settings.seed).generate_state(settings.repeats)
    return np.array([grouped_folds(groups, study.labels, count, int(seed)) for seed in seeds])


def _from_split(study: Study) -> NDArray[np.int64]:
    tested = (study.rows["split"] == "test").to_numpy(bool)
    if tested.all() or not tested.any():
        side = "train" if tested.any() else "test"
        raise FoldstoreError(
            f"--cv split needs both sides, and {study.origin.dataset} has no usable protein in "
            f"the {side} split; load some with --split {side}, or use --test-dataset"
        )
    return np.where(tested, 0, TRAIN)


def _from_attribute(study: Study, name: str) -> NDArray[np.int64]:
    given = study.rows["given_fold"].to_numpy()
    names = in_natural_order(given)
    if not 2 <= len(names) <= MOST_FOLDS:
        raise FoldstoreError(
            f"--folds {name} needs 2 to {MOST_FOLDS:,} different values, and there are {len(names)}"
        )
    return pd.Index(names).get_indexer(given)
