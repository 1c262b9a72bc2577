"""Feature variants and their versions, and the views of the schema `features`.

Versions of one definition share a table. A row belongs to those from its `since` to before its
`until`, so a new version copies nothing, and an old one never changes.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from foldstore.errors import FoldstoreError, unknown_name
from foldstore.store.connection import Connection
from foldstore.store.rows import Ids, advance_counter, among, fetch_value, read_counter

COLUMNS = "columns"
"""The layout with a DOUBLE for each feature. Any other is the numpy type of a row's array."""

_SQL_TYPES = {COLUMNS: "double", "float32": "float", "float64": "double"}


@dataclass(frozen=True)
class Variant:
    """A feature set, its parameters that are not the default, and the source of each input."""

    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)

    @property
    def key(self) -> list[str]:
        mappings = (self.parameters, self.sources)
        return [self.name, *(json.dumps(dict(each), sort_keys=True) for each in mappings)]

    @property
    def settings(self) -> list[str]:
        """Each parameter as it appears in the names of tables and columns: k5, weight0p1."""
        texts = (f"{name}{value}" for name, value in sorted(self.parameters.items()))
        return [_slug(text.replace(".", "p").replace("-", "m")) for text in texts]

    def prefixed(self, columns: Sequence[str]) -> tuple[str, ...]:
        prefix = "_".join([self.name, *self.settings])
        return tuple(f"{prefix}_{column}" for column in columns)


@dataclass(frozen=True)
class Definition:
    """What decides a version's values, beside its inputs."""

    kind: str
    """built-in, python, sql or imported."""
    fingerprint: str
    text: str
    columns: tuple[str, ...]
    layout: str
    reads: tuple[str, ...] = ()
    """The versions that a SQL definition read."""


@dataclass(frozen=True)
class FeatureVersion:
    variant: Variant
    table: str
    """The variant's name in the schema `features`."""
    number: int
    definition: Definition
    storage: str
    owns_name: bool
    removed: bool = False

    @property
    def view(self) -> str:
        """The name that pins this version, in SQL and in `find_version`."""
        return f"{self.table}_v{self.number}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.definition.columns

    @property
    def names(self) -> list[str]:
        """The variant's names, the shorter first."""
        return list(dict.fromkeys([self.variant.name] * self.owns_name + [self.table]))

    @property
    def rows(self) -> str:
        """SQL for the table and the condition that give this version's rows."""
        held = f"since <= {self.number} and (until is null or until > {self.number})"
        return f"_values.{self.storage} where {held}"


def read_versions(
    db: Connection, where: str = "true", values: Sequence[Any] = ()
) -> list[FeatureVersion]:
    """The versions for which a SQL condition holds, removed ones too, in order."""
    query = f"""
        select name, parameters, sources, variant, version, kind, fingerprint, definition, columns,
            layout, reads, storage, owns_name, removed
        from _store.variants join _store.versions using (variant)
        where {where} order by variant, version"""
    return [_version(*row) for row in db.execute(query, values).fetchall()]


def _version(
    name: str, parameters: str, sources: str, table: str, number: int, *rest: Any
) -> FeatureVersion:
    kind, fingerprint, text, columns, layout, reads, storage, owns_name, removed = rest
    variant = Variant(name, json.loads(parameters), json.loads(sources))
    definition = Definition(
        kind, fingerprint, text, tuple(json.loads(columns)), layout, tuple(json.loads(reads))
    )
    return FeatureVersion(variant, table, number, definition, storage, owns_name, removed)


def versions_of(db: Connection, variant: Variant) -> list[FeatureVersion]:
    return read_versions(db, "name = ? and parameters = ? and sources = ?", variant.key)


def latest_version(db: Connection, variant: Variant) -> FeatureVersion | None:
    """The version that new rows go to."""
    versions = versions_of(db, variant)
    return versions[-1] if versions and not versions[-1].removed else None


def latest_versions(db: Connection) -> list[FeatureVersion]:
    newest = "(variant, version) in (select variant, max(version) from _store.versions group by 1)"
    return read_versions(db, f"{newest} and not removed")


def find_version(db: Connection, view: str) -> FeatureVersion:
    """The version behind any name of the schema `features`."""
    table, _, number = re.split(r"(?:(_v|@)(\d+))?$", view.lower().removeprefix("features."))[:3]
    versions = read_versions(db, "variant = $1 or (owns_name and name = $1)", [table])
    for version in versions if number else versions[-1:]:
        if not version.removed and version.number == int(number or version.number):
            return version
    known = db.execute("select variant || '_v' || version from _store.versions where not removed")
    raise FoldstoreError(
        unknown_name("feature table", view, (name for (name,) in known.fetchall()))
    )


def current_version(db: Connection, variant: Variant, definition: Definition) -> FeatureVersion:
    """The variant's latest version if it has this definition, else a new and empty one."""
    versions = versions_of(db, variant)
    last = versions[-1] if versions else None
    if last and not last.removed and last.definition.fingerprint == definition.fingerprint:
        return last
    storage = f"t{advance_counter(db, 'storage')}"
    values = (
        ", ".join(f"c{index} double" for index in range(len(definition.columns)))
        if definition.layout == COLUMNS
        else f"packed {_SQL_TYPES[definition.layout]}[{len(definition.columns)}]"
    )
    db.execute(
        f"create table _values.{storage} "
        f"(protein_id bigint, since integer, until integer, reason varchar, {values})"
    )
    if last:
        note_change(db)
        version = replace(
            last, number=last.number + 1, definition=definition, storage=storage, removed=False
        )
        return _publish(db, version, "new definition")
    table, owns_name = _add_variant(db, variant)
    return _publish(db, FeatureVersion(variant, table, 1, definition, storage, owns_name), "first")


def next_version(
    db: Connection, latest: FeatureVersion, stale: Sequence[int] | Ids, cause: str
) -> FeatureVersion:
    """Start the version that shares the latest one's rows, but for those of stale proteins."""
    version = replace(latest, number=latest.number + 1)
    with among(db, stale) as wanted:
        db.execute(
            f"update _values.{version.storage} set until = {version.number} "
            f"where until is null and {wanted}"
        )
    note_change(db)
    return _publish(db, version, cause)


def note_change(db: Connection) -> None:
    """Tell work that is under way, outside the lock, that what it read may no longer hold."""
    advance_counter(db, "changes")


def count_changes(db: Connection) -> int:
    return read_counter(db, "changes")


def drop_version(db: Connection, version: FeatureVersion) -> None:
    """Drop a version's views, and the rows that no other has. Its number is never used again."""
    is_latest = versions_of(db, version.variant)[-1].number == version.number
    for name in version.names:
        db.execute(f'drop view features."{name}_v{version.number}"')
        if is_latest:
            db.execute(f'drop view features."{name}"')
    update = "update _store.versions set removed = true where variant = ? and version = ?"
    db.execute(update, [version.table, version.number])
    others = f"from _store.versions where storage = '{version.storage}' and not removed"
    if fetch_value(db, f"select count(*) {others}"):
        db.execute(
            f"delete from _values.{version.storage} where not exists "
            f"({others} and since <= version and (until is null or until > version))"
        )
    else:
        db.execute(f"drop table _values.{version.storage}")
    note_change(db)


def _add_variant(db: Connection, variant: Variant) -> tuple[str, bool]:
    sources = dict.fromkeys(_slug(source) for _, source in sorted(variant.sources.items()))
    table = "__".join([variant.name, *variant.settings, *sources])
    # Sources such as a-b and a_b, or one that ends like a version, must not share a name.
    taken = "select count(*) from _store.variants where variant = $1 or (owns_name and name = $1)"
    while re.search(r"_v\d+$", table) or fetch_value(db, taken, [table]):
        table += "_"
    owned = "select count(*) from _store.variants where name = ? and owns_name"
    owns_name = not variant.parameters and not fetch_value(db, owned, [variant.name])
    db.execute(
        "insert into _store.variants values (?, ?, ?, ?, ?)", [table, *variant.key, owns_name]
    )
    return table, owns_name


def _publish(db: Connection, version: FeatureVersion, cause: str) -> FeatureVersion:
    definition = version.definition
    db.execute(
        "insert into _store.versions values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, localtimestamp, false)",
        [
            *(version.table, version.number, definition.kind, definition.fingerprint),
            *(definition.text, json.dumps(definition.reads), json.dumps(definition.columns)),
            *(version.storage, definition.layout, cause),
        ],
    )
    _create_views(db, version)
    return version


def _create_views(db: Connection, version: FeatureVersion) -> None:
    layout, pinned = version.definition.layout, f'features."{version.view}"'
    # Creating a view binds all that it reads, so the other names are made over a cheap stand-in.
    blanks = ", ".join(f'null::{_SQL_TYPES[layout]} as "{name}"' for name in version.columns)
    db.execute(f"create view {pinned} as select null::bigint as protein_id, {blanks}")
    for name in version.names:
        for view in {name, f"{name}_v{version.number}"} - {version.view}:
            db.execute(f'create or replace view features."{view}" as from {pinned}')
    columns = ", ".join(
        f'{_element(layout, index)} as "{name}"' for index, name in enumerate(version.columns)
    )
    db.execute(
        f"create or replace view {pinned} as select protein_id, {columns} from {version.rows}"
    )


def _element(layout: str, index: int) -> str:
    return f"nullif(c{index}, 'nan')" if layout == COLUMNS else f"packed[{index + 1}]"


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_") or "x"
