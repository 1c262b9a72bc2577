"""Running users' SQL, which can read the store and do nothing else."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

import duckdb

from foldstore.errors import FoldstoreError
from foldstore.store.connection import Connection, Store

if TYPE_CHECKING:
    from foldstore.store.datasets import SourceChoice

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any] | None


@contextmanager
def guarded(store: Store) -> Iterator[Connection]:
    """A read-only connection that reaches no other file, and whose settings are fixed."""
    with store.reading() as db:
        db.execute("set enable_external_access = false; set lock_configuration = true")
        try:
            yield db
        except duckdb.PermissionException:
            raise FoldstoreError(
                "a query can read the store, but no other file; bring files in with "
                "`foldstore load`, and write them with `foldstore export` or --format csv"
            ) from None
        except duckdb.Error as error:
            raise FoldstoreError(str(error) + _advice(str(error))) from None


def single_select(db: Connection, query: str) -> str:
    """The query, if it is one statement that only reads."""
    # A PIVOT is preceded by the making of a temporary type, which has no text of its own.
    kinds = duckdb.StatementType
    found = [s.type for s in db.extract_statements(query) if s.query or s.type != kinds.CREATE]
    if found != [kinds.SELECT]:
        raise FoldstoreError("give one SELECT statement: a query can only read the store")
    return query


@contextmanager
def run_query(
    store: Store, query: str, parameters: Parameters = None, source: "SourceChoice" = None
) -> Iterator[Connection]:
    """Give the cursor of a user's query."""
    with guarded(store) as db:
        if source:
            from foldstore.store.overlay import overlay_sources

            overlay_sources(db, source, query)
        yield db.execute(single_select(db, query), parameters)


def _advice(message: str) -> str:
    if re.search(r"does not exist.*\bfeatures\.", message, re.DOTALL):
        return "\nA set has a table once `foldstore materialize` has made it."
    return ""
