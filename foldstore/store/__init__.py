"""Schema, connections, versions and queries: the only code that opens the database."""

from foldstore.store.connection import Connection, Store

__all__ = ["Connection", "Store"]
