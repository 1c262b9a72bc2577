"""Training a model under a name. What is stored is how to fit it, and the rows to fit it on."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from importlib.metadata import version as installed
from typing import Any

import pandas as pd

from foldstore import __version__
from foldstore.analysis import display
from foldstore.analysis.evaluation import gather_for, resolve
from foldstore.analysis.fitting import fit
from foldstore.analysis.gathering import link
from foldstore.analysis.kept import pack_inputs
from foldstore.analysis.models import find_model
from foldstore.analysis.parameters import Names
from foldstore.analysis.prediction.shipped import NAME as SHIPPED
from foldstore.analysis.settings import Settings
from foldstore.analysis.sources import sources_of
from foldstore.analysis.study import Origin, Study
from foldstore.analysis.tuning import tuning_rows
from foldstore.analysis.validation import LIBRARIES
from foldstore.errors import FoldstoreError, UsageError
from foldstore.store import Connection, Store, models
from foldstore.store.datasets import SourceChoice, check_name, choose_sources, is_observed
from foldstore.store.definitions import TRACK_VIEWS, check_query
from foldstore.store.query import guarded
from foldstore.store.versions import find_version
from foldstore.text import count


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    name: str
    created: datetime
    rows: pd.DataFrame
    """The training proteins, with their labels and groups."""
    origin: Origin
    settings: Settings
    features: Sequence[str]
    versions: Mapping[str, str]
    """For each stored set, the view that pins the training values."""
    inputs: Mapping[str, str]
    """The source of each kind of track that a new protein needs."""
    observed: Sequence[str]
    """The kinds of input that came from experimental structures."""
    chosen: Mapping[str, float]
    libraries: Mapping[str, str]

    @property
    def numeric(self) -> bool:
        return self.rows["label"].dtype.kind == "f"

    def __repr__(self) -> str:
        return display.as_text(self._describe())

    def _repr_html_(self) -> str:
        return display.as_html(self._describe())

    def _describe(self) -> list[display.Part]:
        origin = self.origin
        sets = (f"{name} ({self.versions.get(name, 'learned')})" for name in self.features)
        needs = (f"{kind} from {source}" for kind, source in self.inputs.items())
        labels = "" if self.numeric else f" with {count(self.rows['label'].nunique(), 'label')}"
        tuned = ", ".join(f"{name} {value:.4g}" for name, value in self.chosen.items())
        lines = [
            f"Model {self.name}: {origin.target} of {origin.dataset}, "
            f"trained on {count(len(self.rows), 'protein')}{labels}",
            f"features: {', '.join(sets)}",
            f"model:    {self.settings.model}{f' ({tuned})' if tuned else ''}",
            f"reads:    {', '.join(['the sequence', *needs])}",
        ]
        return ["\n".join(lines), *display.describe_left_out(origin.left_out), *origin.notes]


def train(
    store: Store,
    dataset: str | None,
    target: str,
    features: Names,
    *,
    name: str,
    replace: bool = False,
    include_test: bool = False,
    task: str | None = None,
    group: Names = (),
    source: SourceChoice = None,
    labels: Names = None,
    **options: Any,
) -> Model:
    """Tune a model on a dataset and store it. The options are those of `resolve`."""
    name = check_name("model", name)
    if name.casefold() == SHIPPED:
        raise UsageError(f"{SHIPPED} is the name of the shipped model; choose another")
    if unfit := options.keys() & {"cv", "folds", "repeats"}:
        raise UsageError(f"train makes no folds: drop {', '.join(sorted(unfit))}")
    names, settings = resolve(features, **options)
    if settings.estimator is not None:
        raise UsageError("a store holds no code, so train takes a model by name, such as svm:c=4")
    with store.reading() as db:
        _former(db, name, replace)
    selectors: dict[str, Any] = {"task": task, "group": group, "source": source, "labels": labels}
    study = gather_for(store, dataset, target, names, [settings], linked=False, **selectors)
    study = study if include_test else _without_test(study)
    # No protein is tested here, so groups matter only to tuning and to learned sets.
    study = link(store, study, None if study.learned else tuning_rows(len(study), settings.seed))
    chosen = fit(study, settings).chosen
    versions = {block.name: block.version for block in study.blocks}
    with guarded(store) as db:
        inputs = _inputs(db, study.origin.dataset, list(versions.values()), source)
        observed = [k for k, s in inputs.items() if is_observed(db, study.origin.dataset, {k: s})]
    notes = [*study.origin.notes, *find_model(settings).disclose(study.batch.sequences)]
    record = {
        "origin": asdict(study.origin) | {"notes": notes},
        "settings": settings.to_dict(),
        "features": study.features,
        "versions": versions,
        "inputs": inputs,
        "observed": observed,
        "chosen": chosen,
        "libraries": {"foldstore": __version__, **{each: installed(each) for each in LIBRARIES}},
    }
    stored = models.StoredModel(name, display.as_json(record), study.rows, datetime.now())
    kept = pack_inputs(study)
    with store.writing() as db:
        if former := _former(db, name, replace):
            models.delete_model(db, former)
        models.write_model(db, stored)
        models.write_kept_inputs(db, f"model {name}", kept)
    return read_model(store, name)


def read_model(store: Store, name: str) -> Model:
    with store.reading() as db:
        stored = models.read_stored_model(db, name)
    record = dict(stored.record)
    record |= {"origin": Origin(**record["origin"]), "settings": Settings(**record["settings"])}
    return Model(stored.name, stored.created, stored.rows, **record)


def _former(db: Connection, name: str, replace: bool) -> str | None:
    former = models.find_model(db, name)
    if former and not replace:
        raise FoldstoreError(f"there is a model {former} already; use another name, or --replace")
    return former


def _without_test(study: Study) -> Study:
    tested = (study.rows["split"] == "test").to_numpy(bool)
    if tested.all() or not tested.any():
        return study
    reason = "in the test split (--include-test takes them)"
    left_out = {**study.origin.left_out, reason: study.rows["name"][tested].tolist()}
    return replace(study.take(~tested), origin=replace(study.origin, left_out=left_out))


def _inputs(db: Connection, dataset: str, views: list[str], choice: SourceChoice) -> dict[str, str]:
    """The sources of these versions, and of the tracks that their queries read without naming."""
    versions = [find_version(db, view) for view in views]
    named, kinds = sources_of(db, versions), set()
    for version in versions:
        versions += [find_version(db, view) for view in version.definition.reads]
        if version.definition.kind == "sql":
            unsourced = check_query(db, version.definition.text).unsourced
            kinds |= {kind for view in unsourced for kind in TRACK_VIEWS[view]}
    own = choose_sources(db, dataset, choice)
    return {kind: own[kind] for kind in sorted(kinds & own.keys())} | named
