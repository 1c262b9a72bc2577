"""Datasets: their members, and the one source of each kind that they remember."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, TypeAlias

from foldstore.errors import FoldstoreError, UsageError, unknown_name
from foldstore.store.connection import Connection
from foldstore.store.rows import Ids, among, distinct, fetch_arrow, fetch_ids, fetch_value
from foldstore.tracks import TRACK_TYPES

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

KINDS = ("labels", *TRACK_TYPES)

SourceChoice: TypeAlias = str | Sequence[str] | Mapping[str, str] | None
"""`S` or `KIND=S`, several of those, or a mapping from kind to source."""

_OF_MEMBERS = "protein_id in (select protein_id from _store.memberships where dataset = ?)"


class Standing(IntEnum):
    """A dataset keeps the first source of the lowest standing."""

    OWN = 0
    FIRST_PASS = 1
    """PSIPRED's unsmoothed states, which lie beside its final ones."""
    OBSERVED = 2
    CLASSIFICATION = 3
    """Labels give way only in `settle_labels`."""


def check_name(what: str, name: str) -> str:
    """A name for a new dataset or source, without the spaces around it."""
    name = name.strip()
    forbidden = ",=" if what == "source" else ""
    if not 0 < len(name) <= 200 or not name.isprintable() or set(name) & set(forbidden):
        raise UsageError(
            f"the name of a {what} must have 1 to 200 printable characters"
            + (", and no comma or =" if forbidden else "")
        )
    return name


def dataset_names(db: Connection) -> list[str]:
    return [name for (name,) in db.execute("select dataset from _store.datasets").fetchall()]


def find_dataset(db: Connection, dataset: str | None) -> str:
    """The stored name of a dataset, in any letter case. None stands for the store's only one."""
    names = dataset_names(db)
    if dataset is None:
        if len(names) == 1:
            return names[0]
        raise UsageError(f"name a dataset with --dataset; there are: {', '.join(names) or 'none'}")
    for name in names:
        if name.casefold() == dataset.casefold():
            return name
    raise FoldstoreError(unknown_name("dataset", dataset, names))


def datasets_with(db: Connection, protein_ids: Sequence[int]) -> list[str]:
    with among(db, protein_ids) as wanted:
        query = f"select distinct dataset from _store.memberships where {wanted} order by 1"
        return [name for (name,) in db.execute(query).fetchall()]


def add_dataset(db: Connection, dataset: str, description: str = "") -> None:
    db.execute("insert or ignore into _store.datasets values (?, ?)", [dataset, description])


def remember_source(
    db: Connection, dataset: str, kind: str, source: str, standing: Standing
) -> None:
    db.execute(
        "insert into _store.sources values (?, ?, ?, ?) on conflict do update "
        "set source = excluded.source, standing = excluded.standing "
        "where excluded.standing < standing and kind <> 'labels'",
        [dataset, kind, source, int(standing)],
    )


def remembered_sources(db: Connection) -> set[str]:
    return {source for (source,) in db.execute("select source from _store.sources").fetchall()}


def read_coverage(db: Connection, dataset: str, kind: str) -> dict[str, int]:
    """For each source of this kind, how many of the dataset's proteins it covers."""
    table = "labels" if kind == "labels" else f"_store.{kind}"
    query = f"select source, count(*) from {table} where {_OF_MEMBERS} group by 1 order by 1"
    return dict(db.execute(query, [dataset]).fetchall())


def choose_sources(db: Connection, dataset: str, choice: SourceChoice = None) -> dict[str, str]:
    """The source of each kind that the dataset has: the remembered ones, overridden by `choice`."""
    query = "select kind, source from _store.sources where dataset = ? order by kind"
    chosen = dict(db.execute(query, [dataset]).fetchall())
    for kind, source in parse_choice(choice):
        offered = {each: read_coverage(db, dataset, each) for each in ([kind] if kind else KINDS)}
        known = {name for sources in offered.values() for name in sources}
        source = {name.casefold(): name for name in known}.get(source.casefold(), source)
        kinds = [each for each, sources in offered.items() if source in sources]
        if not kinds:
            raise FoldstoreError(
                unknown_name(f"source of {kind or 'data'} for {dataset}", source, known)
            )
        chosen |= dict.fromkeys(kinds, source)
    return chosen


def parse_choice(choice: SourceChoice) -> list[tuple[str, str]]:
    """Pairs of kind and source. Those for every kind have no kind, and come first."""
    if isinstance(choice, Mapping):
        pairs = list(choice.items())
    else:
        texts = [choice] if isinstance(choice, str) else choice or []
        parts = (part.rpartition("=") for text in texts for part in text.split(","))
        pairs = [(kind.strip().lower(), source.strip()) for kind, _, source in parts]
    for kind, _ in pairs:
        if kind and kind not in KINDS:
            raise UsageError(unknown_name("kind of source", kind, KINDS))
    return sorted(pairs, key=lambda pair: bool(pair[0]))


def member_ids(db: Connection, dataset: str, *, unshared: bool = False) -> Ids:
    """The dataset's proteins, or those that no other has: each once, in ascending order."""
    query = "select protein_id from _store.memberships where dataset = $1"
    others = "except select protein_id from _store.memberships where dataset <> $1"
    return distinct(fetch_ids(db, f"{query} {others * unshared}", [dataset]))


def member_table(
    db: Connection, dataset: str, labels: str | None = None, *, sequences: bool = False
) -> "pa.Table":
    """A row per member, in the order of loading, labelled by the source `labels`, if any."""
    query = f"""
        select protein_id, name, length, split, class, fold, superfamily, family
            {", sequence" if sequences else ""}
        from _store.memberships join _store.proteins using (protein_id)
        left join (from _store.all_labels where source = ?) using (protein_id)
        where dataset = ? order by position"""
    return fetch_arrow(db, query, [labels, dataset])


def member_names(db: Connection, dataset: str) -> "pa.Table":
    """The `protein_id` and `name` of each member, in the order of loading."""
    query = """select protein_id, name from _store.memberships
        join _store.proteins using (protein_id) where dataset = ? order by position"""
    return fetch_arrow(db, query, [dataset])


def members_with_attributes(
    db: Connection, dataset: str, labels: str | None, *, sequences: bool = False
) -> "pa.Table":
    """`member_table` with a column of text for each attribute."""
    import pyarrow.compute as pc

    members = member_table(db, dataset, labels, sequences=sequences)
    query = "select protein_id, value from _store.attributes where dataset = ? and name = ?"
    for name in attribute_names(db, dataset):
        ids, values = fetch_arrow(db, query, [dataset, name]).columns
        taken = {*map(str.lower, members.column_names), "sequence", "null_reason", "columns", "x"}
        column = values.take(pc.index_in(members["protein_id"], ids))
        while name.lower() in taken:
            name = f"attribute_{name}"
        members = members.append_column(name, column)
    return members


def read_members(db: Connection, dataset: str, source: SourceChoice = None) -> "pd.DataFrame":
    """`member_table` with sequences and the dataset's labels, as a DataFrame."""
    labels = choose_sources(db, dataset, source).get("labels")
    return member_table(db, dataset, labels, sequences=True).to_pandas()


def attribute_names(db: Connection, dataset: str) -> list[str]:
    query = "select distinct name from _store.attributes where dataset = ? order by name"
    return [name for (name,) in db.execute(query, [dataset]).fetchall()]


def read_attribute(db: Connection, dataset: str, name: str) -> dict[int, str]:
    """An attribute's text by protein id. Its name may be in any letter case."""
    query = (
        "select protein_id, value from _store.attributes "
        "where dataset = ? and lower(name) = lower(?)"
    )
    values = dict(db.execute(query, [dataset, name]).fetchall())
    if not values:
        raise FoldstoreError(
            unknown_name(f"attribute of {dataset}", name, attribute_names(db, dataset))
        )
    return values


def is_observed(db: Connection, dataset: str, sources: Mapping[str, str]) -> bool:
    """Whether any member's track from these sources comes from an experimental structure."""
    query = "select bool_or(observed) from _store.{} where source = ? and " + _OF_MEMBERS
    return any(
        fetch_value(db, query.format(kind), [source, dataset])
        for kind, source in sources.items()
        if kind in TRACK_TYPES
    )
