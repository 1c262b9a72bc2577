"""All that it takes to repeat a run, gathered from a store."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from foldstore.analysis.evaluation import read_run
from foldstore.analysis.gathering import read_links
from foldstore.analysis.kept import Tracks, pinned_study
from foldstore.analysis.run import Run
from foldstore.analysis.study import Study
from foldstore.errors import UsageError
from foldstore.store import Connection, Store
from foldstore.store.models import has_its_inputs
from foldstore.store.rows import Ids
from foldstore.store.tracks import read_tracks
from foldstore.store.versions import FeatureVersion, find_version


@dataclass(frozen=True)
class SetRecord:
    """What a stored set was when a run used it."""

    name: str
    parameters: Mapping[str, Any]
    sources: Mapping[str, str]
    version: str
    kind: str
    fingerprint: str
    definition: str
    """A formula, a query or source code. It is there to be read, and is never run."""
    has_inputs: bool
    """Whether the tracks that its values came from are in the evidence."""


@dataclass(frozen=True, eq=False)
class Evidence:
    run: Run
    study: Study
    sets: Mapping[str, SetRecord]
    """By the names of the study's blocks."""
    inputs: Mapping[str, Tracks]
    """By source and kind, a track for each row."""


def find_run(store: Store, run: "int | str | Run") -> Run:
    """A stored run, given as itself, its number or `last`."""
    if not isinstance(run, Run):
        return read_run(store, run)
    if run.run_id is None:
        raise UsageError("this run is in no store; `evaluate` makes one that is")
    return run


def collect_evidence(store: Store, run: Run) -> Evidence:
    study = pinned_study(store, f"run {run.run_id}", run)
    study = replace(study, links=read_links(store, study))
    ids = run.rows["protein_id"].to_numpy()
    sets = {}
    inputs: dict[str, dict[str, Any]] = {}
    with store.reading() as db:
        for name, view in run.versions.items():
            version = find_version(db, view)
            variant, definition = version.variant, version.definition
            has_inputs = name not in run.origin.test_versions and _has_inputs(db, version, ids)
            sets[name] = SetRecord(
                *(variant.name, variant.parameters, variant.sources, view),
                *(definition.kind, definition.fingerprint, definition.text, has_inputs),
            )
            for kind, source in variant.sources.items() if has_inputs else ():
                if kind not in inputs.setdefault(source, {}):
                    found = {
                        row.protein_id: row.track for row in read_tracks(db, kind, ids, source)
                    }
                    inputs[source][kind] = [found[id] for id in ids.tolist()]
    return Evidence(run, study, sets, inputs)


def _has_inputs(db: Connection, version: FeatureVersion, ids: Ids) -> bool:
    if version.definition.kind not in ("built-in", "python"):
        return False
    return not version.variant.sources or has_its_inputs(db, version, ids)
