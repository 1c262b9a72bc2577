"""Repeating a run from a store or a bundle, and saying whether it came out the same."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldstore.analysis import display
from foldstore.analysis.bundles import read_bundle
from foldstore.analysis.evidence import Evidence, collect_evidence, find_run
from foldstore.analysis.models import find_model
from foldstore.analysis.run import Run
from foldstore.analysis.study import Block
from foldstore.analysis.validation import validate
from foldstore.batch import Batch
from foldstore.errors import FoldstoreError, UsageError
from foldstore.features.catalogue import builtin_sets
from foldstore.pipeline.catalogue import define
from foldstore.store import Store
from foldstore.text import count, printable, some

TOLERANCE = 1e-5
"""Of a number's spread. Other processors and libraries round the last digits differently."""

_NEVER_RUN = {
    "python": "it is a user's code, which is never run from a record",
    "sql": "it is a user's query, which is never run from a record",
    "imported": "it came from a file",
}


@dataclass(frozen=True, eq=False, repr=False)
class Rerun:
    original: Run
    repeated: Run
    computed: Sequence[str]
    """The sets that were computed again from their inputs, and the learned sets."""
    read: Mapping[str, str]
    """The sets whose values were only read, each with the reason."""
    differing_features: Sequence[str]
    """Those of `computed` that did not give the recorded values."""
    differing: Sequence[str]
    """The proteins whose prediction is not the recorded one."""

    @property
    def confirmed(self) -> bool:
        return not self.differing and not self.differing_features

    def __repr__(self) -> str:
        return display.as_text(self._describe())

    def _repr_html_(self) -> str:
        return display.as_html(self._describe())

    def to_dict(self) -> dict[str, Any]:
        scores = self.repeated.scores
        facts = ("confirmed", "computed", "read", "differing_features", "differing")
        return display.as_json(
            {"run_id": self.original.run_id, "n": scores.n, **scores.summary()}
            | {name: getattr(self, name) for name in facts}
            | {"libraries": self.repeated.libraries}
        )

    def _describe(self) -> list[display.Part]:
        run, total = self.original, count(len(self.original.answers), "prediction")
        heading = (
            f"Run {run.run_id}: {run.origin.target} of {run.origin.dataset}, by "
            f"{run.settings.model}; {display.protocol(run)}"
        )
        how = {name: f"only read: {reason}" for name, reason in self.read.items()}
        how |= dict.fromkeys(self.computed, "computed again, with the same values")
        how |= dict.fromkeys(self.differing_features, "computed again, with OTHER values")
        how |= dict.fromkeys({*run.features} - {*run.versions}, "computed again in each fold")
        sets = pd.DataFrame({"features": run.features, "how": [how[name] for name in run.features]})
        scores = pd.DataFrame(
            {"run": name}
            | {display.title(k): display.figure(k, v) for k, v in each.scores.summary().items()}
            for name, each in (("recorded", run), ("repeated", self.repeated))
        )
        changes = [
            f"{name} {version} is now {now}"
            for name, version in run.libraries.items()
            if (now := self.repeated.libraries.get(name, version)) != version
        ]
        verdict = f"Confirmed: all {total} are the same."
        if self.differing:
            verdict = f"NOT confirmed: {len(self.differing):,} of {total} differ "
            verdict += f"({some(self.differing)})."
        elif self.differing_features:
            verdict = f"NOT confirmed: the values of {some(self.differing_features)} differ."
        notes = [printable(f"Since the run, {', '.join(changes)}.")] if changes else []
        return [printable(heading), sets, scores, *notes, verdict]


def rerun(
    run: "int | Run | str | os.PathLike[str]" = "last",
    *,
    db: "str | os.PathLike[str] | None" = None,
    model: Any = None,
) -> Rerun:
    """Repeat a bundle, which needs no store, or a run of the store `db`. No new run is stored."""
    if isinstance(run, os.PathLike) or (isinstance(run, str) and not _names_a_run(run)):
        return repeat(read_bundle(Path(run)), model)
    store = Store(db)
    return repeat(collect_evidence(store, find_run(store, run)), model)


def repeat(evidence: Evidence, estimator: Any = None) -> Rerun:
    """Learn and tune again on the recorded folds, and compare the predictions."""
    run, study = evidence.run, evidence.study
    settings = replace(run.settings, estimator=estimator or run.settings.estimator)
    try:
        find_model(settings)
    except UsageError:
        raise FoldstoreError(
            f"the run was made with {printable(settings.model)}, which is no model of foldstore's; "
            "repeat it in Python, and give rerun that estimator as model="
        ) from None
    checks = {block.name: _check(evidence, block) for block in study.blocks}
    read = {name: outcome for name, outcome in checks.items() if isinstance(outcome, str)}
    repeated = validate(study, settings, run.folds)
    before, after = (each.answers["predicted"].to_numpy() for each in (run, repeated))
    same = _close(before, after) if run.numeric else before == after
    return Rerun(
        run,
        repeated,
        [name for name in run.features if name not in read],
        read,
        [name for name, outcome in checks.items() if outcome is False],
        run.predictions["name"][~same].tolist(),
    )


def _names_a_run(text: str) -> bool:
    return text.strip().isdecimal() or text.strip().lower() == "last"


def _check(evidence: Evidence, block: Block) -> bool | str:
    """Whether computing a set again gives its values, or the reason why that is not done."""
    record = evidence.sets[block.name]
    if record.kind != "built-in":
        return _NEVER_RUN.get(record.kind, "it is not built in")
    if record.name == "esm2":
        return "embedding is slow, and needs the ESM-2 weights"
    try:
        feature_set = builtin_sets()[record.name].configure(**record.parameters)
    except (KeyError, UsageError):
        return "this foldstore has no such set"
    if define(feature_set).fingerprint != record.fingerprint:
        return "this foldstore defines it otherwise"
    inputs = [evidence.inputs.get(record.sources.get(k, ""), {}).get(k) for k in feature_set.inputs]
    if inputs and not (record.has_inputs and all(each and all(each) for each in inputs)):
        if block.name in evidence.run.origin.test_versions:
            return "its two sides have different sources"
        return "an input had been replaced since the run"
    batch = Batch.of(evidence.study.batch.sequences, *inputs)  # type: ignore[arg-type]
    values = np.vstack([feature_set.compute(piece).values for piece in batch.pieces(400_000)])
    return values.shape == block.values.shape and bool(_close(block.values, values).all())


def _close(recorded: np.ndarray, again: np.ndarray) -> np.ndarray:
    return np.isclose(again, recorded, 1e-6, TOLERANCE * recorded.std(axis=0) + 1e-12)
