"""Classifications, which label proteins by name and say how to cut structures into domains."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from foldstore.records import LEVELS, Domain, Label, NodeName
from foldstore.store.connection import Connection
from foldstore.store.datasets import Standing, read_coverage, remember_source
from foldstore.store.rows import fetch_ids, staged

_DOMAIN = {
    "name": "name",
    "code": "code",
    "region": "region",
    "scheme": "label.scheme",
    "class": "label.class_",
    "fold": "label.fold",
    "superfamily": "label.superfamily",
    "family": "label.family",
}


def add_domains(
    db: Connection, domains: Sequence[Domain], sources: Sequence[str], replace: bool
) -> list[int]:
    """Store the domains, and return the indices of those that contradict a stored one."""
    columns = {column: [*map(attrgetter(path), domains)] for column, path in _DOMAIN.items()}
    return _add(db, "domains", "name", {**columns, "source": sources}, replace)


def add_nodes(
    db: Connection, nodes: Sequence[NodeName], sources: Sequence[str], replace: bool
) -> list[int]:
    """Store the names, and return the indices of those that contradict a stored one."""
    columns = {"node": [each.node for each in nodes], "name": [each.name for each in nodes]}
    return _add(db, "nodes", "node", {**columns, "source": sources}, replace)


def _add(
    db: Connection, table: str, key: str, columns: Mapping[str, Any], replace: bool
) -> list[int]:
    same = f"old.source = new.source and old.{key} = new.{key}"
    differs = " or ".join(f'old."{name}" is distinct from new."{name}"' for name in columns)
    firsts = f"(from offered where i in (select min(i) from offered group by source, {key}))"
    table = f"_store.{table}"
    with staged(db, "offered", {**columns, "i": np.arange(len(columns[key]))}):
        if replace:
            db.execute(f"delete from {table} old using {firsts} new where {same} and ({differs})")
        db.execute(
            f"insert into {table} by name "
            f"select new.* exclude (i) from {firsts} new anti join {table} old on {same}"
        )
        query = f"select i from offered new join {table} old on {same} where {differs} order by i"
        return fetch_ids(db, query).tolist()


def _classifications(db: Connection) -> list[tuple[str, str]]:
    """Each one's source and scheme: SCOP's first, then in the order of loading."""
    query = """select source, any_value(scheme) from _store.domains
        group by source order by any_value(scheme) <> 'scop', min(rowid)"""
    return db.execute(query).fetchall()


def read_domains(
    db: Connection, codes: Iterable[str], preferred: Sequence[str | None]
) -> dict[str, list[Domain]]:
    """Each PDB entry's domains, from the first preferred source or SCOP release that has it."""
    sources = [*preferred, *(name for name, scheme in _classifications(db) if scheme == "scop")]
    found: dict[str, dict[str, list[Domain]]] = defaultdict(lambda: defaultdict(list))
    query = """select code, name, region, class, fold, superfamily, family, scheme, source
        from _store.domains where region is not null and code in (select unnest(?::varchar[]))
        order by name"""
    for code, name, region, *label in db.execute(query, [list(codes)]).fetchall():
        found[code][label[-1]].append(Domain(name, Label(*label), code, region))
    return {
        code: next((offered[source] for source in sources if source in offered), [])
        for code, offered in found.items()
    }


def sample_labels(db: Connection, source: str) -> list[Label]:
    """Enough of a source's labels to show each level that it has."""
    read = f"(select {', '.join(LEVELS)}, scheme from _store.{{}} where source = $1 {{}} limit 1)"
    parts = [read.format("labels", f"and {level} is not null") for level in LEVELS]
    query = " union all ".join([*parts, read.format("domains", "")])
    return [Label(*row) for row in db.execute(query, [source]).fetchall()]


def switch_labels(
    db: Connection, dataset: str, source: str, standing: Standing = Standing.OWN
) -> None:
    db.execute("delete from _store.sources where dataset = ? and kind = 'labels'", [dataset])
    remember_source(db, dataset, "labels", source, standing)


def settle_labels(
    db: Connection, dataset: str, own: Sequence[str], meant: Collection[str], *, aside: bool
) -> None:
    """Choose sources of labels after a load, which gave a dataset its `own` and `meant` ones.

    A dataset without labels takes the first classification that was meant for it, else the first
    that names its members. That gives way to labels of its own that cover as many members, or more
    if they were loaded `aside`, under a source that the user named.
    """
    classifications = [name for name, _ in _classifications(db)]
    if not classifications:
        return
    for source in [name for name in classifications if name in meant][:1]:
        remember_source(db, dataset, "labels", source, Standing.CLASSIFICATION)
    query = f"""select dataset, source from _store.datasets
        left join (from _store.sources where kind = 'labels') using (dataset)
        where source is null or (dataset = ? and standing = {Standing.CLASSIFICATION:d})"""
    for each, current in db.execute(query, [dataset]).fetchall():
        covered = Counter(read_coverage(db, each, "labels"))
        offers = [(name, Standing.OWN) for name in own if each == dataset]
        offers = [offer for offer in offers if covered[offer[0]] >= covered[current] + aside]
        if not covered[current]:
            offers += [(name, Standing.CLASSIFICATION) for name in classifications if covered[name]]
        for source, standing in offers[:1]:
            switch_labels(db, each, source, standing)
