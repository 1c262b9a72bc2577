"""The account of what a load refused."""

from collections.abc import Iterable, Sequence

from foldstore.store.connection import Connection
from foldstore.store.rows import delete_rows, insert_rows


def write_rejects(
    db: Connection, dataset: str, files: Iterable[str], rejects: Sequence[tuple[str, str, str]]
) -> None:
    """Put rows of file, record and reason in the place of what these files had before."""
    delete_rows(db, "_store.rejects", ("dataset", "file"), [(dataset, file) for file in files])
    rows = [(dataset, *reject) for reject in rejects]
    insert_rows(db, "_store.rejects", ("dataset", "file", "record", "reason"), rows)
