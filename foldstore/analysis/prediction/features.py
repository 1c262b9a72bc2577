"""Computing a model's features for other proteins, by the same definitions and sources."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from foldstore.analysis.parameters import split_names
from foldstore.analysis.prediction.results import warn
from foldstore.analysis.training import Model
from foldstore.errors import FoldstoreError, UsageError
from foldstore.pipeline.catalogue import computed_sets, esm2
from foldstore.pipeline.defined import define_query
from foldstore.pipeline.dssp import derive_dssp
from foldstore.pipeline.embedding import embed
from foldstore.pipeline.fill import fill
from foldstore.pipeline.jobs import Job
from foldstore.pipeline.workers import Workers
from foldstore.store import Store
from foldstore.store.datasets import (
    SourceChoice,
    choose_sources,
    dataset_names,
    is_observed,
    member_ids,
    read_coverage,
)
from foldstore.store.versions import FeatureVersion, find_version, latest_version

_Sources: TypeAlias = Mapping[tuple[str, str], str]
"""For each kind and source that a model was trained on, the source to read now."""

_INPUTS = {
    "ss": "secondary structure (ss)",
    "rsa": "accessibility (rsa)",
    "torsions": "torsions",
    "backbone": "coordinates (backbone)",
    "pssm": "a PSSM (pssm)",
    "hmm": "an HMM profile (hmm)",
}


def prepare_features(
    model: Model, home: Store, store: Store, dataset: str, choice: SourceChoice, workers: Workers
) -> dict[str, FeatureVersion]:
    """For each stored set of a model from `home`, the version of `store` that has the dataset."""
    work = _Work(model, home, store, dataset, workers)
    with home.reading() as db:
        pinned = {name: find_version(db, view) for name, view in model.versions.items()}
    for version in pinned.values():
        work.check(version)
    inputs = [(kind, each) for kind, names in model.inputs.items() for each in names.split(",")]
    sources = {each: work.choose(*each, choice) for each in inputs}
    return {name: work.compute(version, sources) for name, version in pinned.items()}


@dataclass(frozen=True)
class _Work:
    model: Model
    home: Store
    store: Store
    dataset: str
    workers: Workers

    @property
    def where(self) -> str:
        return f"dataset {self.dataset}" if self.store is self.home else "the input"

    def check(self, pinned: FeatureVersion) -> None:
        """Refuse, before any work, a set that cannot be had as the model knew it."""
        name, kind = pinned.variant.name, pinned.definition.kind
        for each in self._reads(pinned):
            self.check(each)
        if job := _job(pinned):
            is_same = job.defines(pinned)
        elif self.store is self.home:
            with self.store.reading() as db:
                latest = latest_version(db, pinned.variant) or pinned
            is_same = latest.definition.fingerprint == pinned.definition.fingerprint
        elif not (is_same := kind == "sql"):
            how = (
                f"add their values with `foldstore define {name} --file`"
                if kind == "imported"
                else "materialize it from Python"
            )
            raise FoldstoreError(
                f"model {self.model.name} needs {name}, which cannot be computed here, since it "
                f"{'came from a file' if kind == 'imported' else 'has no code in this process'}; "
                f"load the proteins, {how}, and predict with --dataset"
            )
        if not is_same:
            raise FoldstoreError(
                f"the definition of {name} has changed since model {self.model.name} was trained "
                f"on {pinned.view}; restore that definition, or train the model again"
            )

    def choose(self, kind: str, trained: str, choice: SourceChoice) -> str:
        """The source to read in the place of the model's: the same, unless that cannot be told."""
        with self.store.reading() as db:
            other = choose_sources(db, self.dataset, choice).get(kind, "")
        # A model that reads one kind from several sources must find each of them.
        is_alone = self.model.inputs[kind] == trained
        if is_alone and other != trained and _is_named(other, choice):
            return self._stand_in(kind, trained, other)
        self._derive(kind, trained)
        with self.store.reading() as db:
            coverage = read_coverage(db, self.dataset, kind)
            observed = bool(other) and is_observed(db, self.dataset, {kind: other})
        with self.home.reading() as db:
            unnamed = {name.casefold() for name in (*dataset_names(db), self.dataset)}
        # A source that has a dataset's name says nothing of the program that made it.
        may_be_same = (
            is_alone
            and unnamed & {trained.casefold(), other.casefold()}
            and esm2.name not in (trained, other)
            and observed == (kind in self.model.observed)
        )
        # Proteins that other datasets share may have tracks of any source by chance.
        if may_be_same and coverage.get(other, 0) > coverage.get(trained, 0):
            return self._stand_in(kind, trained, other)
        if trained in coverage:
            return trained
        how = "load its files" if self.store is self.home else "name its files too"
        if trained == "psiblast":
            how += ", or use `foldstore derive pssm` on a dataset"
        if other and is_alone:
            how += f", or take that all the same with --source {kind}={other}"
        raise FoldstoreError(
            f"model {self.model.name} needs {_INPUTS[kind]} from {trained}, and {self.where} has "
            f"{f'it only from {other}' if other else 'none'}; {how}"
        )

    def _derive(self, kind: str, source: str) -> None:
        """Make the tracks of a source that needs nothing more from the user."""
        with self.store.reading() as db:
            ids, own = member_ids(db, self.dataset), choose_sources(db, self.dataset)
        if source == esm2.name:
            embed(self.store, Job(esm2), ids, self.workers)
        elif (kind, source) == ("ss", "dssp") and "backbone" in own:
            derive_dssp(self.store, self.dataset, workers=self.workers.number)

    def _stand_in(self, kind: str, trained: str, other: str) -> str:
        warn(
            f"{self.where} takes {kind} from {other}, and model {self.model.name} from {trained}: "
            "the predictions hold only if one method made both"
        )
        return other

    def compute(self, pinned: FeatureVersion, sources: _Sources) -> FeatureVersion:
        """The version of the same definition that holds the dataset's present inputs."""
        own = {each[0]: sources[each] for each in pinned.variant.sources.items()}
        variant = replace(pinned.variant, sources=own)
        if pinned.definition.kind == "sql":
            return self._run_query(pinned, sources)
        if job := _job(replace(pinned, variant=variant)):
            with self.store.reading() as db:
                ids = member_ids(db, self.dataset)
            fill(self.store, [job], ids, self.workers)
        with self.store.reading() as db:
            version = latest_version(db, variant)
        if not version or version.definition.fingerprint != pinned.definition.fingerprint:
            raise FoldstoreError(
                f"model {self.model.name} needs {variant.name}, and {self.where} has no values of "
                f"it as it was defined in {pinned.view}"
            )
        return version

    def _run_query(self, pinned: FeatureVersion, sources: _Sources) -> FeatureVersion:
        name = pinned.variant.name
        reads = {self.compute(each, sources).view for each in self._reads(pinned)}
        version = define_query(self.store, name, pinned.definition.text).version
        if set(version.definition.reads) != reads:
            raise FoldstoreError(
                f"{name} reads {', '.join(version.definition.reads)}, but model {self.model.name} "
                f"needs it to read {', '.join(sorted(reads))} for {self.where}"
            )
        return version

    def _reads(self, pinned: FeatureVersion) -> list[FeatureVersion]:
        with self.home.reading() as db:
            return [find_version(db, view) for view in pinned.definition.reads]


def _job(version: FeatureVersion) -> Job | None:
    """What computes a version's variant today, if its code is here."""
    variant = version.variant
    if version.definition.kind in ("sql", "imported") or variant.name not in computed_sets():
        return None
    try:
        return Job(computed_sets()[variant.name].configure(**variant.parameters), variant.sources)
    except UsageError as error:
        raise FoldstoreError(f"the definition of {variant.name} has changed: {error}") from None


def _is_named(source: str, choice: SourceChoice) -> bool:
    """Whether the user asked for this very source."""
    words = split_names(list(choice.values()) if isinstance(choice, Mapping) else choice)
    return source.casefold() in (word.rpartition("=")[2].strip().casefold() for word in words)
