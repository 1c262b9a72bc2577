"""The catalogue as users see it: the computed sets, the learned ones, and a store's own."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass

from foldstore.analysis.learning import LearnedSet, learned_sets
from foldstore.errors import UsageError, unknown_name
from foldstore.features.contract import FeatureSet, Value
from foldstore.pipeline.catalogue import computed_sets, find_set
from foldstore.pipeline.sets import parse_sets
from foldstore.store import Store
from foldstore.store.versions import Variant, latest_versions


@dataclass(frozen=True)
class Listed:
    name: str
    inputs: str
    parameters: dict[str, Value]
    width: int | None
    summary: str
    description: str
    columns: tuple[str, ...]


def list_sets(store: Store, name: str | None = None) -> list[Listed]:
    """All sets by name, or those that `name` asks for, with its parameters."""
    computed, requests = computed_sets(), parse_sets(name or "")
    others = {}
    if not requests or any(request.name not in computed for request in requests):
        found = [*map(_learned, learned_sets().values()), *_stored(store)]
        others = {each.name: each for each in found if each.name not in computed}
    if not requests:
        return [*(_listed(computed[each]) for each in sorted(computed)), *others.values()]
    for request in requests:
        if request.name not in computed and request.name not in others:
            raise UsageError(unknown_name("feature set", request.name, [*computed, *others]))
    return [others.get(request.name) or _listed(find_set(request)) for request in requests]


def _stored(store: Store) -> Iterator[Listed]:
    if store.path.exists():
        with store.reading() as db:
            versions = latest_versions(db)
        for version in versions:
            kind, text, columns = version.definition.kind, version.definition.text, version.columns
            summary = f"A stored set of your own ({kind})."
            yield Listed(version.variant.name, kind, {}, len(columns), summary, text, columns)


def _learned(each: LearnedSet) -> Listed:
    _, *parameters = inspect.signature(each.function).parameters.values()
    defaults = {parameter.name: parameter.default for parameter in parameters}
    inputs = f"learned from {', '.join(each.inputs) or 'sequence'}"
    text = f"{each.description}\n\nIt has no table: a run learns it from its training side."
    return Listed(each.name, inputs, defaults, None, _summary(text), text, ())


def _summary(description: str) -> str:
    return " ".join(description.split("\n\n")[0].split())


def _listed(feature_set: FeatureSet) -> Listed:
    columns = Variant(feature_set.name, feature_set.changed).prefixed(feature_set.columns)
    return Listed(
        feature_set.name,
        ", ".join(feature_set.inputs) or "sequence",
        feature_set.parameters,
        len(columns),
        _summary(feature_set.description),
        feature_set.description,
        columns,
    )
