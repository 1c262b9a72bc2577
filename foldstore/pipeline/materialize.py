"""Turning a list of feature sets into the versions that hold them for a dataset."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from foldstore.errors import FoldstoreError, UsageError, unknown_name
from foldstore.features.contract import FeatureSet
from foldstore.pipeline.catalogue import computed_sets, esm2, find_set
from foldstore.pipeline.defined import refuse_other_sources, rerun_query, table_without_code
from foldstore.pipeline.fill import fill
from foldstore.pipeline.jobs import Job
from foldstore.pipeline.sets import Request, Sets, parse_sets
from foldstore.pipeline.workers import Workers
from foldstore.store import Connection, Store
from foldstore.store.datasets import (
    SourceChoice,
    choose_sources,
    find_dataset,
    member_ids,
    read_coverage,
)
from foldstore.store.rows import Ids
from foldstore.store.tracks import having_tracks
from foldstore.store.values import count_rows
from foldstore.store.versions import FeatureVersion, find_version, latest_versions, versions_of
from foldstore.text import count

_HOW_TO_GET = {
    "ss": ("secondary structure", "predict it with `foldstore derive ss --dataset {}`"),
    "rsa": ("accessibility", "predict it with `foldstore derive ss --dataset {}`"),
    "torsions": ("torsions", "predict them with `foldstore derive ss --dataset {}`"),
    "backbone": ("coordinates", "load PDB or mmCIF files with `foldstore load --dataset {}`"),
    "pssm": ("PSSMs", "load some, or run `foldstore derive pssm --dataset {} --database DB`"),
    "hmm": ("HMM profiles", "load .hhm files with `foldstore load --dataset {}`"),
}


@dataclass(frozen=True)
class Materialized:
    """A version, and how it stands with a dataset's proteins."""

    version: FeatureVersion
    proteins: int
    computed: int
    """The rows that were computed just now."""
    missing: int
    """The proteins that have no row, for lack of an input."""
    incomplete: int
    """The rows that have a NULL."""

    def __repr__(self) -> str:
        names = " = ".join(f"features.{name}" for name in self.version.names)
        facts = [
            f"version {self.version.number}",
            count(len(self.version.columns), "column"),
            count(self.proteins - self.missing, "row"),
            f"{self.computed:,} computed",
        ]
        if self.missing:
            facts.append(f"{count(self.missing, 'protein')} without the input")
        if self.incomplete:
            facts.append(f"{count(self.incomplete, 'row')} with NULL")
        return f"{names}: {', '.join(facts)}"


def materialize(
    store: Store,
    dataset: str | None,
    sets: Sets,
    *,
    source: SourceChoice = None,
    workers: int | None = None,
    executor: Executor | None = None,
) -> list[Materialized]:
    """Compute what the dataset's proteins lack of these sets. Return their versions, in order."""
    requests = _requests(sets)
    with store.reading() as db:
        dataset = find_dataset(db, dataset)
        sources, ids = choose_sources(db, dataset, source), member_ids(db, dataset)
        plans = [_plan(db, request, dataset, sources) for request in requests]
        if complete := _if_complete(db, plans, ids):
            return complete
        latest = {each.view for each in latest_versions(db)} if any(p for _, p in plans) else ()
    # A pinned version takes new rows only while it is the latest, and its definition is ours.
    jobs = [
        job
        for job, pinned in plans
        if job and (not pinned or (pinned.view in latest and job.defines(pinned)))
    ]
    computed = dict(zip(jobs, fill(store, jobs, ids, Workers(workers, executor)), strict=True))
    prepare = partial(materialize, store, dataset, workers=workers, executor=executor)
    written = []
    for index, (request, (job, version)) in enumerate(zip(requests, plans, strict=True)):
        rerun = None if job or not version else rerun_query(store, request, version, ids, prepare)
        if rerun:
            plans[index] = (None, rerun.version)
        written.append(rerun.written if rerun else computed.get(job) if job else 0)
    with store.reading() as db:
        return [_account(db, *plan, ids, new) for plan, new in zip(plans, written, strict=True)]


def complete_versions(
    db: Connection, dataset: str, sets: Sets, source: SourceChoice, ids: Ids
) -> list[FeatureVersion]:
    """The versions of these sets if `materialize` has nothing to do for the proteins, else none."""
    sources = choose_sources(db, dataset, source)
    plans = [_plan(db, request, dataset, sources) for request in _requests(sets)]
    return [each.version for each in _if_complete(db, plans, ids)]


def distinct_columns(versions: Sequence[FeatureVersion]) -> list[list[str]]:
    """Each version's column names. Those that clash get the name of their version in front."""
    uses = Counter(name for version in versions for name in version.columns)
    return [
        [f"{version.view}." * (uses[name] > 1) + name for name in version.columns]
        for version in versions
    ]


def _requests(sets: Sets) -> list[Request]:
    if requests := parse_sets(sets):
        return requests
    raise UsageError("name at least one feature set; `foldstore features` lists them")


def _plan(
    db: Connection, request: Request, dataset: str, sources: Mapping[str, str]
) -> tuple[Job | None, FeatureVersion | None]:
    """The job that computes a request, if its code is here, and the version, if that is fixed."""
    if request.name not in computed_sets():
        job, version = _plan_stored(db, table_without_code(db, request, sources))
        if version and version.definition.kind == "sql":
            refuse_other_sources(db, version, sources)
        return job, version
    feature_set = find_set(request)
    job = Job(feature_set, _input_sources(db, feature_set, dataset, sources))
    if request.version is None:
        return job, None
    versions = {each.number: each for each in versions_of(db, job.variant) if not each.removed}
    if request.version not in versions:
        raise FoldstoreError(
            f"there is no {request} for dataset {dataset}; its versions are: "
            + (", ".join(map(str, versions)) or "none yet")
        )
    return job, versions[request.version]


def _plan_stored(db: Connection, request: Request) -> tuple[Job | None, FeatureVersion | None]:
    """Plan a request that names a table of the schema `features`."""
    try:
        version = find_version(db, str(Request(request.name, {}, request.version)))
    except FoldstoreError:
        stored = {name for each in latest_versions(db) for name in each.names}
        if request.name.rsplit("_v", 1)[0] in {*stored, *computed_sets()}:
            raise
        known = {*computed_sets(), *stored}
        raise UsageError(
            f"{unknown_name('feature set', request.name, known)}\n"
            "`foldstore features` lists the sets; learned ones have no table to make or export"
        ) from None
    if request.parameters:
        raise UsageError(f"{request.name} is a stored table, and takes no parameters")
    variant = version.variant
    if variant.name not in computed_sets():
        return None, version
    job = Job(computed_sets()[variant.name].configure(**variant.parameters), variant.sources)
    is_pinned = request.version is not None or request.name not in version.names
    return job, version if is_pinned else None


def _input_sources(
    db: Connection, feature_set: FeatureSet, dataset: str, sources: Mapping[str, str]
) -> dict[str, str]:
    for kind in feature_set.inputs:
        if kind not in sources:
            what, how = _HOW_TO_GET[kind]
            ways = [how.format(dataset)]
            if kind == "ss" and "backbone" in sources:
                ways.append(f"assign it with `foldstore derive dssp --dataset {dataset}`")
            ways += [f"use --source {kind}={each}" for each in read_coverage(db, dataset, kind)]
            raise FoldstoreError(
                f"{feature_set.name} needs {what}, and dataset {dataset} has none; "
                + ", or ".join(ways)
            )
    return {kind: sources[kind] for kind in feature_set.inputs}


def _if_complete(
    db: Connection, plans: Sequence[tuple[Job | None, FeatureVersion | None]], ids: Ids
) -> list[Materialized]:
    """The account, if every protein has its rows already. That spares opening the store again."""
    accounts = []
    for job, pinned in plans:
        # Defining esm2 may download its weights, which must not happen under the lock.
        if not job or job.variant.name == esm2.name or not (pinned or job.version(db)):
            return []
        accounts.append(_account(db, job, pinned, ids, 0))
        if accounts[-1].missing:
            return []
    return accounts


def _account(
    db: Connection,
    job: Job | None,
    pinned: FeatureVersion | None,
    ids: Ids,
    computed: int | None,
) -> Materialized:
    """`computed` is None for a version that could take no rows."""
    version = pinned or (job and job.version(db))
    if not version:
        raise FoldstoreError("another process changed a feature table meanwhile; run this again")
    rows, incomplete = count_rows(db, version, ids)
    if computed is None and rows < len(ids):
        absent = len(having_tracks(db, ids, version.variant.sources)) - rows
        if absent > 0:
            raise FoldstoreError(
                f"features.{version.view} has no row for {count(absent, 'protein')} here, "
                "and only the latest version takes new rows; leave the version out to use that"
            )
    return Materialized(version, len(ids), computed or 0, len(ids) - rows, incomplete)
