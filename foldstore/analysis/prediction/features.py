"""Computing a model's features for other proteins, by the same definitions and sources."""

from dataclasses import dataclass, replace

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
    sources = {kind: work.choose(kind, source, choice) for kind, source in model.inputs.items()}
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
        """The source that stands in for the model's. It is derived here if that needs no more."""
        with self.store.reading() as db:
            ids, own = member_ids(db, self.dataset), choose_sources(db, self.dataset)
            chosen = choose_sources(db, self.dataset, choice)
        words = choice.values() if isinstance(choice, dict) else choice or ()
        typed = ",".join([choice] if isinstance(choice, str) else words).casefold()
        named = {word.rpartition("=")[2].strip() for word in typed.split(",")}
        other = chosen.get(kind, "")
        if "," in trained or other.casefold() in named - {"", trained.casefold()}:
            return self._stand_in(kind, trained, other)
        if trained == esm2.name:
            embed(self.store, Job(esm2), ids, self.workers)
            return trained
        if (kind, trained) == ("ss", "dssp") and "backbone" in own:
            derive_dssp(self.store, self.dataset, workers=self.workers.number)
        with self.store.reading() as db:
            coverage = read_coverage(db, self.dataset, kind)
            observed = bool(other) and is_observed(db, self.dataset, {kind: other})
        # Proteins that other datasets share may have tracks of any source by chance.
        if coverage.get(trained, 0) >= max(coverage.get(other, 0), 1):
            return trained
        with self.home.reading() as db:
            unnamed = {name.casefold() for name in (*dataset_names(db), self.dataset)}
        # A source that has a dataset's name says nothing of the program that made it.
        if other and unnamed & {trained.casefold(), other.casefold()}:
            if observed == (kind in self.model.observed) and other != esm2.name:
                return self._stand_in(kind, trained, other)
        elif trained in coverage:
            return trained
        how = "load its files" if self.store is self.home else "name its files too"
        if trained == "psiblast":
            how += ", or use `foldstore derive pssm` on a dataset"
        if other:
            how += f", or take that all the same with --source {kind}={other}"
        raise FoldstoreError(
            f"model {self.model.name} needs {_INPUTS[kind]} from {trained}, and {self.where} has "
            f"{f'it only from {other}' if other else 'none'}; {how}"
        )

    def _stand_in(self, kind: str, trained: str, other: str) -> str:
        if "," not in trained:
            warn(
                f"{self.where} takes {kind} from {other}, and model {self.model.name} from "
                f"{trained}: the predictions hold only if one method made both"
            )
        return other

    def compute(self, pinned: FeatureVersion, sources: dict[str, str]) -> FeatureVersion:
        """The version of the same definition that holds the dataset's present inputs."""
        # A model that reads one kind from several sources takes each as it is.
        variant = replace(
            pinned.variant,
            sources={
                kind: sources[kind] if self.model.inputs[kind] == source else source
                for kind, source in pinned.variant.sources.items()
            },
        )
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

    def _run_query(self, pinned: FeatureVersion, sources: dict[str, str]) -> FeatureVersion:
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
