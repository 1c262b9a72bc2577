"""Predicting for files or a dataset, by the shipped model or by a trained one.

The shipped model on files is what most users run first, so that path imports no store.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from foldstore.analysis.prediction import shipped
from foldstore.analysis.prediction.inputs import PathLike, read_proteins
from foldstore.analysis.prediction.results import Predictions
from foldstore.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd

    from foldstore.store.datasets import SourceChoice

Input: TypeAlias = PathLike | Iterable[PathLike] | Mapping[str, str]


def predict(*inputs: Input, domains: PathLike | None = None) -> "pd.DataFrame":
    """SCOPe's class and fold for the proteins in files, or in a mapping from name to sequence.

    It needs no store. `domains` is a table of id and range, and gives a row for each domain.
    Records that cannot be read are logged, and listed in the frame's `.attrs["rejects"]`.
    """
    if not inputs:
        raise UsageError("name a file of sequences to predict for")
    return stream_predictions(inputs, domains=domains).to_frame()


def stream_predictions(
    inputs: Sequence[Input],
    *,
    path: PathLike | None = None,
    dataset: str | None = None,
    model: str | None = None,
    domains: PathLike | None = None,
    source: "SourceChoice" = None,
    workers: int | None = None,
) -> Predictions:
    """Start to predict. The store at `path` is opened only for a dataset or a trained model."""
    if inputs and dataset is not None:
        raise UsageError("predict for files or for --dataset, but not for both at once")
    given: list[PathLike | Mapping[str, str]] = []
    for each in inputs:
        given += [each] if isinstance(each, str | os.PathLike | Mapping) else each
    if model is not None and model.strip().casefold() == shipped.NAME:
        model = None
    if model is None and source:
        raise UsageError("the shipped model reads only sequences: drop --source")
    result = Predictions()
    if given and model is None:
        result.start(*shipped.predict(read_proteins(given, result), domains, result, workers))
    else:
        from foldstore.analysis.prediction.stored import predict_with_store

        predict_with_store(result, path, given, dataset, model, domains, source, workers)
    return result
