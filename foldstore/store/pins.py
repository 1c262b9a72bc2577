"""What runs and models need, and so cannot be removed."""

from collections.abc import Iterable

from foldstore.store.connection import Connection
from foldstore.store.rows import insert_rows
from foldstore.store.versions import FeatureVersion


def pin(
    db: Connection,
    holder: str,
    datasets: Iterable[str] = (),
    versions: Iterable[FeatureVersion] = (),
) -> None:
    """Record that `holder`, such as "run 3", needs these."""
    rows = {(holder, "dataset", dataset) for dataset in datasets}
    rows |= {(holder, "version", version.view) for version in versions}
    insert_rows(db, "_store.pins", ("holder", "kind", "name"), sorted(rows))


def unpin(db: Connection, holder: str) -> None:
    db.execute("delete from _store.pins where holder = ?", [holder])


def holders(db: Connection, kind: str, name: str) -> list[str]:
    """Who has pinned this dataset or version."""
    query = "select distinct holder from _store.pins where kind = ? and name = ? order by 1"
    return [holder for (holder,) in db.execute(query, [kind, name]).fetchall()]
