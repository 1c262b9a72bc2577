"""What a store holds, and whether it is sound."""

from dataclasses import dataclass
from typing import Any

import duckdb

from foldstore.store.connection import Connection, Store
from foldstore.store.datasets import KINDS, choose_sources, dataset_names, read_coverage
from foldstore.store.removal import tables_with
from foldstore.store.rows import fetch_value
from foldstore.store.versions import read_versions
from foldstore.text import count, format_table, printable

_BYTES_PER_RESIDUE = {
    "ss": {"ss3": 1, "ss8": 1, "p_h": 4, "p_e": 4, "p_c": 4},
    "rsa": {"rsa": 4},
    "torsions": {"phi": 4, "psi": 4},
    "backbone": {"atoms": 48, "number": 4, "insertion": 1, "phi": 4, "psi": 4, "omega": 4},
    "pssm": {"scores": 20, "percents": 20},
    "hmm": {"emissions": 80},
}


@dataclass(frozen=True)
class Status:
    """Each list has a dictionary for each row of its table."""

    path: str
    bytes: int
    proteins: int
    rejects: int
    runs: int
    datasets: list[dict[str, Any]]
    coverage: list[dict[str, Any]]
    classifications: list[dict[str, Any]]
    features: list[dict[str, Any]]

    def __repr__(self) -> str:
        totals = [count(self.proteins, "protein"), count(self.runs, "run")]
        totals += [count(self.rejects, "reject"), f"{self.bytes / 1e6:,.1f} MB"]
        tables = (self.datasets, self.coverage, self.classifications, self.features)
        shown = [format_table([*t[0]], ([*row.values()] for row in t)) for t in tables if t]
        return "\n\n".join([f"{printable(self.path)}: {', '.join(totals)}", *shown])


def read_status(store: Store) -> Status:
    with store.reading() as db:
        datasets = _rows(
            db,
            """select dataset, count(protein_id) as members, count_if(split = 'train') as train,
                count_if(split = 'test') as test
            from _store.datasets left join _store.memberships using (dataset)
            group by dataset order by dataset""",
        )
        coverage = [row for name in sorted(dataset_names(db)) for row in _coverage(db, name)]
        classifications = _rows(
            db,
            """select source as classification, scheme, count(*) as domains
            from _store.domains group by all order by all""",
        )
        features = [
            {
                "features": version.table,
                "version": version.number,
                "columns": len(version.columns),
                "rows": fetch_value(db, f"select count(*) from {version.rows}"),
            }
            for version in read_versions(db, "not removed")
        ]
        proteins, rejects, runs = (
            fetch_value(db, f"select count(*) from {view}")
            for view in ("proteins", "rejects", "runs")
        )
    size = store.path.stat().st_size
    tables = (datasets, coverage, classifications, features)
    return Status(str(store.path), size, proteins, rejects, runs, *tables)


def _rows(db: Connection, query: str) -> list[dict[str, Any]]:
    names = [name for name, *_ in db.execute(query).description]
    return [dict(zip(names, row, strict=True)) for row in db.fetchall()]


def _coverage(db: Connection, dataset: str) -> list[dict[str, Any]]:
    chosen = choose_sources(db, dataset)
    query = "select count(distinct protein_id) from _store.memberships where dataset = ?"
    total = fetch_value(db, query, [dataset])
    return [
        {
            "dataset": dataset,
            "kind": kind,
            "source": source,
            "default": "yes" if chosen.get(kind) == source else "no",
            "proteins": covered,
            "missing": total - covered,
        }
        for kind in KINDS
        for source, covered in read_coverage(db, dataset, kind).items()
    ]


def find_faults(store: Store) -> list[str]:
    """Read all of the store, and say what is wrong with it."""
    faults = []
    with store.reading() as db:
        for fault, query in _checks(db).items():
            try:
                if found := fetch_value(db, f"select count(*) from ({query})"):
                    faults.append(f"{fault}: {found:,}")
            except duckdb.Error as error:
                faults.append(f"cannot check for {fault}: {error}")
    return faults


def _checks(db: Connection) -> dict[str, str]:
    """For each kind of fault, the query that finds it."""
    from foldstore.store.schema import metadata

    checks = {
        "proteins whose length is not their sequence's": (
            "from _store.proteins where length <> strlen(sequence)"
        ),
        "names that stand for two proteins of a dataset": (
            "select 1 from _store.memberships join _store.proteins using (protein_id) "
            "group by dataset, name having count(distinct protein_id) > 1"
        ),
        "members of no dataset": (
            "from _store.memberships anti join _store.datasets using (dataset)"
        ),
        "versions without their view": (
            "from feature_versions where view not in "
            "(select view_name from duckdb_views() where schema_name = 'features')"
        ),
        "pinned versions that are gone": (
            "from _store.pins where kind = 'version' "
            "and name not in (select view from feature_versions)"
        ),
    }
    values = tables_with(db, "_values", "protein_id")
    for table in [*metadata.tables, *values]:
        # Reading every column makes DuckDB verify every block's checksum.
        checks[f"damage in {table}"] = f"select max(hash(t)) as h from {table} t having h < 0"
    for table, declared in metadata.tables.items():
        if key := ", ".join(f'"{name}"' for name in declared.info.get("key", ())):
            query = f"select 1 from {table} group by {key} having count(*) > 1"
            checks[f"repeated rows in {table}"] = query
    for name in [*tables_with(db, "_store", "protein_id"), *values]:
        query = f"from {name} t anti join _store.proteins p using (protein_id)"
        checks[f"rows of {name} without their protein"] = query
    for kind, sizes in _BYTES_PER_RESIDUE.items():
        misfit = " or ".join(f"octet_length({c}::blob) <> {n} * length" for c, n in sizes.items())
        query = f"from _store.{kind} t join _store.proteins using (protein_id) where {misfit}"
        checks[f"{kind} tracks that do not fit their protein"] = query
    for version in read_versions(db, "not removed"):
        query = f"select protein_id from {version.rows} group by 1 having count(*) > 1"
        checks[f"proteins with two rows in features.{version.view}"] = query
    return checks
