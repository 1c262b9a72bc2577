"""What all long computations share: work outside the lock, and results committed in chunks."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from foldstore.features.contract import FeatureSet
from foldstore.pipeline.catalogue import define
from foldstore.pipeline.workers import in_chunks
from foldstore.store import Connection, Store
from foldstore.store.rows import Ids
from foldstore.store.values import lacking_ids
from foldstore.store.versions import (
    Definition,
    FeatureVersion,
    Variant,
    count_changes,
    latest_version,
)

R = TypeVar("R")

_COMMIT_BYTES = 96 << 20
_COMMIT_SECONDS = 8


@dataclass(frozen=True, eq=False)
class Job:
    """A feature set, and the source of each of its inputs."""

    feature_set: FeatureSet
    sources: Mapping[str, str] = field(default_factory=dict)

    @property
    def variant(self) -> Variant:
        return Variant(self.feature_set.name, self.feature_set.changed, self.sources)

    @cached_property
    def definition(self) -> Definition:
        return define(self.feature_set)

    def version(self, db: Connection) -> FeatureVersion | None:
        """The version that its rows go to, if there is one yet."""
        latest = latest_version(db, self.variant)
        return latest if latest and self.defines(latest) else None

    def defines(self, version: FeatureVersion) -> bool:
        return version.definition.fingerprint == self.definition.fingerprint

    def lacking(self, db: Connection, protein_ids: Ids) -> Ids:
        """Those of these distinct proteins that have no row yet."""
        version = self.version(db)
        return lacking_ids(db, version, protein_ids) if version else protein_ids


def commit_results(
    store: Store,
    changes: int,
    results: Iterable[R],
    weigh: Callable[[R], int],
    write: Callable[[Connection, list[R]], None],
) -> bool:
    """Write results every few seconds. `changes` is the store's count from when work was planned.

    Return False, and write no more, if another process has replaced something since then: the
    results may come from an input that is gone, so the rest must be planned again.
    """
    for chunk in in_chunks(results, weigh, _COMMIT_BYTES, _COMMIT_SECONDS):
        with store.writing() as db:
            if count_changes(db) != changes:
                return False
            write(db, chunk)
            changes = count_changes(db)
    return True
