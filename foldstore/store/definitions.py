"""Features defined by a query: what such a query may read, and the rows that it gives."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from foldstore.errors import FoldstoreError, unknown_name
from foldstore.records import LEVELS
from foldstore.store.connection import Connection, literal
from foldstore.store.overlay import TRACK_VIEWS, overlay
from foldstore.store.query import single_select
from foldstore.store.rows import Ids, fetch_arrow, fetch_value
from foldstore.text import count, some

VIEWS = ("proteins", "members", *TRACK_VIEWS)
"""All that a definition may read, besides the schema `features`."""

_TABLE_FUNCTIONS = ("generate_series", "range", "unnest")
_CLOCKS = ("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp")
_LEAK = "a feature cannot read labels, since a model would then be told its answers"
_NUMBERS = (
    *("boolean", "decimal", "double", "float"),
    *(f"{sign}{size}int" for sign in ("", "u") for size in ("tiny", "small", "big", "huge")),
    *("integer", "uinteger"),
)


@dataclass(frozen=True)
class Query:
    """A query that reads only what a feature may."""

    text: str
    canonical: str
    """The same for any spacing and comments."""
    views: tuple[str, ...]
    """The names that it reads outside the schema `features`."""
    tables: tuple[str, ...]
    """The names that it reads in the schema `features`."""
    unsourced: tuple[str, ...]
    """The views of tracks that it reads, if it never mentions their sources."""


@dataclass(frozen=True)
class Result:
    protein_ids: Ids
    columns: list[str]
    values: NDArray[np.float64]


def check_query(db: Connection, text: str) -> Query:
    """Refuse a query that could see labels, or that gives other values each time."""
    serialized = fetch_value(db, "select json_serialize_sql(?)", [single_select(db, text)])
    tree = json.loads(serialized)
    if tree["error"]:
        raise FoldstoreError("a definition is one plain SELECT; a PIVOT must list its values")
    nodes = list(_nodes(tree))
    _check_functions(db, nodes)
    read = _check_tables(db, nodes)
    sourced = "source" in _column_names(nodes)
    return Query(
        text,
        fetch_value(db, "select json_deserialize_sql(?)", [serialized]),
        tuple(sorted(name for schema, name in read if not schema)),
        tuple(sorted(name for schema, name in read if schema)),
        tuple(name for schema, name in read if name in TRACK_VIEWS and not (schema or sourced)),
    )


def run_definition(db: Connection, query: Query) -> Result:
    """Run a checked query, on a guarded connection, and check its rows."""
    overlay(
        db, {"members": unlabelled("select distinct dataset, protein_id from _store.memberships")}
    )
    try:
        result = fetch_result(db, query.text)
    except duckdb.InvalidInputException as error:
        if _LEAK not in str(error):
            raise
        raise FoldstoreError(f"{_LEAK}; of members, use only dataset and protein_id") from None
    _check_rows(db, result.protein_ids)
    for view in query.unsourced:
        _check_one_source(db, view, result.protein_ids)
    return result


def unlabelled(members: str) -> str:
    """Whatever way a query takes to a label or a split in these members, it meets an error."""
    hidden = (f"error({literal(_LEAK)})::varchar as {name}" for name in ("split", *LEVELS))
    return f"select dataset, protein_id, {', '.join(hidden)} from ({members})"


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    """Every object in a parsed query."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending += node.values()
        elif isinstance(node, list):
            pending += node


def _column_names(nodes: list[dict[str, Any]]) -> set[str]:
    keys = ("column_names", "using_columns")
    return {name.lower() for node in nodes for key in keys for name in node.get(key, ())}


def _check_tables(db: Connection, nodes: list[dict[str, Any]]) -> set[tuple[str, str]]:
    """The schema and name of each view that is read. Only those in `features` have a schema."""
    rows = db.execute(
        "select lower(table_name) from duckdb_tables() where schema_name = 'main' union "
        "select lower(view_name) from duckdb_views() "
        "where schema_name not in ('features', '_store')"
    )
    # A WITH clause that is named like a real table hides it in only part of the query.
    local = {
        each["key"].lower() for node in nodes for each in node.get("cte_map", {}).get("map", ())
    }
    real = {name for (name,) in rows.fetchall()}
    read = set()
    for node in nodes:
        if node.get("type") == "SHOW_REF":
            raise FoldstoreError("a definition cannot use SHOW, DESCRIBE or SUMMARIZE")
        if node.get("type") != "BASE_TABLE":
            continue
        schema = ".".join(filter(None, [node["catalog_name"], node["schema_name"]])).lower()
        name = node["table_name"].lower()
        if schema == "features" or (not schema and name in VIEWS):
            read.add((schema, name))
        elif schema or name in real:
            raise FoldstoreError(
                f"the query reads {'.'.join(filter(None, [schema, name]))}, but only "
                f"{', '.join(VIEWS)} and features.NAME are open to it, by these names: {_LEAK}"
            )
        elif name not in local:
            raise FoldstoreError(unknown_name("view", name, [*VIEWS, "features.NAME"]))
    return read


def _check_functions(db: Connection, nodes: list[dict[str, Any]]) -> None:
    for node in nodes:
        if node.get("type") == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "").lower()
            if name not in _TABLE_FUNCTIONS:
                raise FoldstoreError(
                    f"the query reads from {name}(), but {_LEAK}; the only table functions "
                    f"allowed are {', '.join(_TABLE_FUNCTIONS)}"
                )
        if node.get("sample"):
            raise FoldstoreError("a feature must have the same value each time: drop the SAMPLE")
    called = sorted({node["function_name"].lower() for node in nodes if "function_name" in node})
    refused = db.execute(
        "select function_name, internal from duckdb_functions() where lower(function_name) in ? "
        "and (not internal or stability <> 'CONSISTENT') and function_name <> 'error'",
        [called or [""]],
    ).fetchall()
    for name, internal in refused + [(name, True) for name in _column_names(nodes) & {*_CLOCKS}]:
        if not internal:
            raise FoldstoreError(f"the query calls {name}, a macro that could read labels")
        raise FoldstoreError(f"a feature must have the same value each time, and {name} has not")


def fetch_result(db: Connection, text: str) -> Result:
    relation = db.sql(text)
    names, types = relation.columns, relation.types
    keys = [place for place, name in enumerate(names) if name.lower() == "protein_id"]
    if len(keys) != 1 or len(names) < 2 or not types[keys[0]].id.endswith(("int", "integer")):
        raise FoldstoreError(
            "the query must give protein_id, once, and a column for each feature; "
            f"it gives {some(names)}"
        )
    places = [place for place in range(len(names)) if place != keys[0]]
    for place in places:
        if types[place].id not in _NUMBERS:
            leak = f", and {_LEAK}" if names[place].lower() in LEVELS else ""
            raise FoldstoreError(
                f"the column {names[place]} is {types[place]}, but a feature is a number{leak}"
            )
    numbers = ", ".join(f"coalesce(#{place + 1}::double, 'nan') as c{place}" for place in places)
    key = f"coalesce(#{keys[0] + 1}::bigint, -1) as id"
    ids, *columns = relation.project(f"{key}, {numbers}").fetchnumpy().values()
    return Result(ids, [names[place] for place in places], np.column_stack(columns))


def _check_rows(db: Connection, protein_ids: Ids) -> None:
    known = fetch_arrow(db, "select protein_id from _store.proteins")[0].to_numpy()
    if len(strangers := protein_ids[~np.isin(protein_ids, known)]):
        shown = ("NULL" if each == -1 else each for each in np.unique(strangers))
        raise FoldstoreError(f"the query gives a protein_id that no protein has: {some(shown)}")
    distinct, counts = np.unique(protein_ids, return_counts=True)
    if len(repeated := distinct[counts > 1]):
        query = "select name from _store.proteins where protein_id = ?"
        raise FoldstoreError(
            f"the query gives more than one row to {count(len(repeated), 'protein')}, such as "
            f"{some([fetch_value(db, query, [int(repeated[0])])])}; group by protein_id, or "
            "choose one source or dataset in WHERE"
        )


def _check_one_source(db: Connection, view: str, protein_ids: Ids) -> None:
    tracks = " union ".join(
        f"select protein_id, source from _store.{kind}" for kind in TRACK_VIEWS[view]
    )
    query = f"select protein_id, list(source) from ({tracks}) group by 1 having count(*) > 1"
    mixed = fetch_arrow(db, query)
    if len(mixed := mixed.filter(np.isin(mixed[0].to_numpy(), protein_ids))):
        sources = sorted(mixed[1][0].as_py())
        raise FoldstoreError(
            f"the query would mix the sources {some(sources)}, which {view} has for the same "
            f"protein; choose one, as in: where source = {literal(sources[0])}"
        )
