"""A trained model's answers, from the same features as it was trained on."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from foldstore.analysis.display import as_json
from foldstore.analysis.fitting import Fitted, fit
from foldstore.analysis.kept import pinned_study
from foldstore.analysis.learning import Queries
from foldstore.analysis.prediction.features import prepare_features
from foldstore.analysis.study import Study
from foldstore.analysis.training import read_model
from foldstore.batch import Batch
from foldstore.features.contract import Matrix
from foldstore.pipeline.workers import Workers
from foldstore.predictors.aligner import align
from foldstore.store import Store
from foldstore.store.datasets import SourceChoice
from foldstore.store.matrices import read_matrix
from foldstore.store.rows import Ids
from foldstore.store.tracks import read_batch


class Predictor:
    """A stored model. It is fitted again from its pinned rows when the first answer is needed."""

    def __init__(self, store: Store, name: str, source: SourceChoice, workers: Workers) -> None:
        self.store, self.source, self.workers = store, source, workers
        self.model = read_model(store, name)

    @property
    def columns(self) -> list[str]:
        target = self.model.origin.target
        target = "predicted_" * (target.lower() in ("name", "range", "note")) + target
        return [target, *[f"{target}_probability"] * (not self.model.numeric), "note"]

    @cached_property
    def study(self) -> Study:
        return pinned_study(self.store, f"model {self.model.name}", self.model)

    @property
    def is_narrow(self) -> bool:
        return not self.study.learned and sum(len(b.columns) for b in self.study.blocks) <= 1000

    @cached_property
    def fitted(self) -> Fitted:
        return fit(self.study, self.model.settings, self.model.chosen)

    def prepare(self, store: Store, dataset: str) -> Callable[[Ids], "Values"]:
        """Compute what the model reads of a dataset, and give the function that fetches it."""
        versions = prepare_features(
            self.model, self.store, store, dataset, self.source, self.workers
        )

        def read(ids: Ids) -> Values:
            with store.reading() as db:
                matrices = {name: read_matrix(db, each, ids) for name, each in versions.items()}
                return Values(self, read_batch(db, ids), matrices)

        return read

    def queries(self, batch: Batch) -> Queries | None:
        if not self.study.learned:
            return None
        if all("hits" not in each.inputs for each in self.study.learned):
            return Queries(batch, None)
        return Queries(batch, align(batch.sequences, self.study.batch.sequences, self.workers.size))


@dataclass(frozen=True, eq=False)
class Values:
    """Some proteins, with each stored set that a model reads."""

    predictor: Predictor
    batch: Batch
    matrices: dict[str, Matrix]

    def hashes(self) -> list[str]:
        """For each protein, a digest that changes when one of its values does."""
        rows = (
            b"".join(each.values[row].tobytes() for each in self.matrices.values())
            for row in range(len(self.batch))
        )
        return [hashlib.sha256(row).hexdigest()[:16] for row in rows]

    def answer(self, rows: Ids) -> list[dict[str, Any]]:
        """`predicted`, for a label its `probability`, and a `note`, for each of these rows."""
        predicted, probability = np.full((2, len(self.batch)), None)
        notes: dict[int, str] = {}
        for name, matrix in self.matrices.items():
            for row in np.flatnonzero(~np.isfinite(matrix.values).all(axis=1)).tolist():
                notes.setdefault(row, f"{name}: {matrix.reasons.get(row, 'a value is missing')}")
        predictor, complete = self.predictor, np.setdiff1d(rows, list(notes)).astype(np.int64)
        if len(complete):
            blocks = [each.values[complete] for each in self.matrices.values()]
            found = predictor.fitted.predict(blocks, predictor.queries(self.batch.select(complete)))
            predicted[complete], probability[complete] = found.predicted, found.probability.round(4)
            trained = set(predictor.study.batch.sequences)
            seen = (row for row in complete.tolist() if self.batch.sequences[row] in trained)
            notes |= dict.fromkeys(seen, "the model was trained on this sequence")
        return [
            as_json(
                {"predicted": predicted[row]}
                | ({} if predictor.model.numeric else {"probability": probability[row]})
                | {"note": notes.get(row)}
            )
            for row in rows.tolist()
        ]
