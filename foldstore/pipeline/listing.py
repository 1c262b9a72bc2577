"""The catalogue as users see it: the sets that can be computed, and those that a store defines."""

from dataclasses import dataclass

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
    width: int
    summary: str
    description: str
    columns: tuple[str, ...]


def list_sets(store: Store, name: str | None = None) -> list[Listed]:
    """All sets by name, or those that `name` asks for, with its parameters."""
    computed, stored = computed_sets(), {}
    requests = parse_sets(name or "")
    if store.path.exists() and not (requests and all(r.name in computed for r in requests)):
        with store.reading() as db:
            versions = [each for each in latest_versions(db) if each.variant.name not in computed]
        for version in versions:
            own, kind, text = version.variant.name, version.definition.kind, version.definition.text
            summary = f"A stored set of your own ({kind})."
            width = len(version.columns)
            stored[own] = Listed(own, kind, {}, width, summary, text, version.columns)
    if not requests:
        return [*(_listed(computed[each]) for each in sorted(computed)), *stored.values()]
    for request in requests:
        if request.name not in computed and request.name not in stored:
            raise UsageError(unknown_name("feature set", request.name, [*computed, *stored]))
    return [stored.get(request.name) or _listed(find_set(request)) for request in requests]


def _listed(feature_set: FeatureSet) -> Listed:
    columns = Variant(feature_set.name, feature_set.changed).prefixed(feature_set.columns)
    return Listed(
        feature_set.name,
        ", ".join(feature_set.inputs) or "sequence",
        feature_set.parameters,
        len(columns),
        " ".join(feature_set.description.split("\n\n")[0].split()),
        feature_set.description,
        columns,
    )
