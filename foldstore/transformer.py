"""Feature sets as a step of a scikit-learn pipeline, with no store."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from foldstore.batch import Batch
from foldstore.errors import FoldstoreError, FormatError, UsageError
from foldstore.features.contract import FeatureSet
from foldstore.loaders.columns import find_roles
from foldstore.loaders.sequences import parse_sequence
from foldstore.pipeline.catalogue import find_set
from foldstore.pipeline.sets import Sets, parse_sets
from foldstore.store.versions import Variant

_BATCH_RESIDUES = 400_000


class FeatureTransformer(TransformerMixin, BaseEstimator):
    """Turn sequences into a DataFrame of features, with the columns that a store would give.

    `features` names sets that need only the sequence, as in "aac,paac:lag=5" or in a list, which
    may hold functions declared with `foldstore.feature`. The input is a list, Series or dict of
    sequences, or a table with one column or with one named `sequence`. Its index or keys are kept.
    What cannot be computed, as for a sequence shorter than a lag, is NaN. Fitting learns nothing.

    >>> FeatureTransformer("gaac").transform(["MKKE"])["gaac_positive"].tolist()
    [0.5]
    """

    def __init__(self, features: Sets = "aac") -> None:
        self.features = features

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the names and parameters of the sets."""
        self._sets()
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """A row for each sequence, in order."""
        sets, given = self._sets(), _as_series(X)
        batch = Batch([_parse(name, sequence) for name, sequence in given.items()])
        pieces = list(batch.pieces(_BATCH_RESIDUES))
        values = np.block([[each.compute(piece).values for each in sets] for piece in pieces])
        return pd.DataFrame(values, given.index, _columns(sets), copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns."""
        return np.array(_columns(self._sets()), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def _sets(self) -> list[FeatureSet]:
        given = [self.features] if isinstance(self.features, str | FeatureSet) else self.features
        sets: dict[str, FeatureSet] = {}
        for each in given:
            # A set given as an object works in a worker process too, where no name is declared.
            for found in [each] if isinstance(each, FeatureSet) else _find_sets(each):
                sets[str(found)] = found
        if not sets:
            raise UsageError("name at least one feature set; `foldstore features` lists them")
        for found in sets.values():
            if found.inputs:
                raise UsageError(
                    f"{found.name} needs {' and '.join(found.inputs)} besides the sequence; load "
                    "that into a store, and use its `frame`"
                )
        return list(sets.values())


def _find_sets(text: str) -> list[FeatureSet]:
    requests = parse_sets([text])
    for request in requests:
        if request.version is not None:
            raise UsageError(f"{request} names a version, and only a store has those")
    return [find_set(request) for request in requests]


def _columns(sets: list[FeatureSet]) -> list[str]:
    return [
        name for each in sets for name in Variant(each.name, each.changed).prefixed(each.columns)
    ]


def _as_series(given: Any) -> pd.Series:
    if isinstance(given, str):
        raise UsageError("give a list of sequences, not one string")
    if isinstance(given, np.ndarray) and given.ndim == 2:
        given = pd.DataFrame(given)
    if isinstance(given, pd.DataFrame):
        roles = find_roles([str(name) for name in given.columns])
        if "sequence" not in roles and given.shape[1] != 1:
            raise UsageError("give a table with one column, or with one that is named sequence")
        return given.iloc[:, roles.get("sequence", 0)]
    if isinstance(given, pd.Series):
        return given
    items = given.items() if isinstance(given, Mapping) else enumerate(given)
    return pd.Series({name: _as_text(each) for name, each in items}, dtype=object)


def _as_text(sequence: Any) -> Any:
    """Biopython's records and sequences are not strings."""
    return str(getattr(sequence, "seq", sequence)) if hasattr(sequence, "translate") else sequence


def _parse(name: object, sequence: object) -> str:
    if not isinstance(sequence, str):
        raise FoldstoreError(f"row {name!r} holds {sequence!r:.40}, which is not a sequence")
    try:
        return parse_sequence(sequence)
    except FormatError as error:
        raise FoldstoreError(f"row {name!r}: {error}") from None
