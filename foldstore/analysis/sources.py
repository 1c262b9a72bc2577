"""The sources behind a run's features, and what they mean for its scores."""

from collections.abc import Iterable, Mapping

import pandas as pd

from foldstore.errors import FoldstoreError
from foldstore.predictors.esm.overlap import overlaps_head_training
from foldstore.store.connection import Connection
from foldstore.store.datasets import SourceChoice, choose_sources, member_ids, read_coverage
from foldstore.store.tracks import track_facts
from foldstore.store.versions import FeatureVersion, find_version
from foldstore.text import count
from foldstore.tracks import TRACK_TYPES

HEAD_SOURCE = "esm2"


def sources_of(db: Connection, versions: Iterable[FeatureVersion]) -> dict[str, str]:
    """For each kind of track, the sources that these versions read, joined by commas."""
    found: dict[str, set[str]] = {}
    waiting = list(versions)
    while waiting:
        version = waiting.pop()
        waiting += [find_version(db, view) for view in version.definition.reads]
        for kind in version.variant.sources.keys() & TRACK_TYPES:
            found.setdefault(kind, set()).add(version.variant.sources[kind])
    return {kind: ",".join(sorted(found[kind])) for kind in sorted(found)}


def sources_for_test(
    db: Connection, dataset: str, test: str, sources: Mapping[str, str], choice: SourceChoice
) -> dict[str, str]:
    """The sources of a test dataset, which must be those of the training side.

    A source that has its dataset's name says nothing of the predictor, so it goes with any other.
    """
    own, chosen = choose_sources(db, test, choice), {}
    for kind, source in sources.items():
        if "," in source:
            continue
        coverage, other = read_coverage(db, test, kind), own.get(kind)
        enough = coverage.get(other, 0) if other else len(member_ids(db, test)) / 2
        if source in coverage and coverage[source] >= enough:
            chosen[kind] = source
        elif other and (
            other in (test, f"{source}-{test}") or source in (dataset, f"{other}-{dataset}")
        ):
            chosen[kind] = other
        else:
            raise FoldstoreError(
                f"{dataset} takes {kind} from {source}, and {test} "
                f"{f'from {other}' if other else 'has none'}; both sides of a test need the same "
                "source: load or derive one for both, and choose it with --source"
            )
    return chosen


def describe_sources(
    db: Connection,
    rows: pd.DataFrame,
    sources: Mapping[str, str],
    test: str | None,
    for_test: Mapping[str, str],
) -> list[str]:
    """Sentences on what makes a score better than a prediction for a new sequence would be."""
    notes = [
        f"{test} takes {kind} from {source}, and the training side from {sources[kind]}: "
        "the scores hold only if one method made both."
        for kind, source in for_test.items()
        if source != sources[kind]
    ]
    used = [(kind, each) for kind, names in sources.items() for each in names.split(",")]
    used += for_test.items()
    ids = rows["protein_id"].to_numpy()
    if any(any(track_facts(db, *each, ids, "observed").values()) for each in used):
        notes.append(
            "The features come from observed structure: this is no prediction from sequence."
        )
    if any(source == HEAD_SOURCE for _, source in used):
        seen = int(overlaps_head_training(rows["sequence"].tolist()).sum())
        if seen:
            notes.append(
                f"Near copies of chains that trained the {HEAD_SOURCE} structure head: {seen:,} of "
                f"{count(len(rows), 'protein')}. Their predicted structure may be better than a "
                "new protein's."
            )
    return notes
