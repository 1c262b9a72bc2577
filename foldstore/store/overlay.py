"""Other views under the public names, for the queries of one connection."""

from collections.abc import Mapping
from dataclasses import replace

from foldstore.errors import FoldstoreError, unknown_name
from foldstore.store.connection import CATALOG, Connection, literal
from foldstore.store.datasets import SourceChoice, parse_choice
from foldstore.store.versions import latest_versions

TRACK_VIEWS = {
    "secondary_structure": ("ss",),
    "residues": ("ss", "rsa", "torsions"),
    "backbone": ("backbone",),
    "pssm": ("pssm",),
    "hmm": ("hmm",),
}


def overlay(db: Connection, views: Mapping[str, str]) -> None:
    """Let each name, such as `members` or `features.aac`, stand for a query."""
    path = f"{CATALOG}.main,memory.features,{CATALOG}.features"
    db.execute(f"create schema if not exists memory.features; set search_path = '{path}'")
    for name, query in views.items():
        kind = "view" if "." in name else "temporary view"
        db.execute(f"create or replace {kind} {_quoted(name, 'memory', 'temp')} as {query}")


def original(name: str) -> str:
    """The store's own view of this name, which no overlay hides."""
    return _quoted(name, CATALOG, CATALOG)


def _quoted(name: str, of_features: str, of_others: str) -> str:
    schema, _, view = name.rpartition(".")
    return f'{of_features if schema else of_others}.{schema or "main"}."{view}"'


def overlay_sources(db: Connection, choice: SourceChoice, query: str) -> None:
    """Make the views, and the short names of the query's feature sets, show these sources."""
    chosen = _choose(db, choice)
    views = {}
    for view, kinds in {**TRACK_VIEWS, "labels": ("labels",)}.items():
        if sources := ", ".join(literal(chosen[kind]) for kind in kinds if kind in chosen):
            views[view] = f"from {original(view)} where source in ({sources})"
    if "labels" in chosen:
        views["members"] = """select dataset, protein_id, split, class, fold, superfamily, family
            from _store.memberships left join temp.labels using (protein_id)"""
    tables = {tuple(each.variant.key): each for each in latest_versions(db)}
    for version in tables.values():
        variant, name = version.variant, f"features.{version.variant.name}"
        wanted = {kind: chosen.get(kind, source) for kind, source in variant.sources.items()}
        if not version.owns_name or wanted == variant.sources or variant.name not in query.lower():
            continue
        if other := tables.get(tuple(replace(variant, sources=wanted).key)):
            views[name] = f"from {original(f'features.{other.table}')}"
        else:
            options = " ".join(f"--source {kind}={source}" for kind, source in wanted.items())
            advice = f"first run: foldstore materialize {variant.name} {options}"
            error = literal(f"{name} has no table for this source; {advice}")
            views[name] = f"from {original(name)} where error({error})"
    overlay(db, views)


def _choose(db: Connection, choice: SourceChoice) -> dict[str, str]:
    """The source of each kind that `choice` names, among those of the whole store."""
    query = """select kind, source from tracks union select 'labels', source from _store.labels
        union select 'labels', source from _store.domains"""
    known = db.execute(query).fetchall()
    chosen: dict[str, str] = {}
    for kind, source in parse_choice(choice):
        offered = [each for each in known if kind in ("", each[0])]
        found = {each: name for each, name in offered if name.casefold() == source.casefold()}
        if not found:
            names = {name for _, name in offered}
            raise FoldstoreError(unknown_name(f"source of {kind or 'data'}", source, names))
        chosen |= found
    return chosen
