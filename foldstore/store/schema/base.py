"""What all fixed tables share.

DuckDB's foreign keys and indexes block migrations and slow bulk writes, so only the small tables
have a primary key. The rest are kept unique by their writer, and verified by `foldstore check`
against the `key` in their `info`.
"""

import sqlalchemy as sa

metadata = sa.MetaData(schema="_store")


def protein_id() -> sa.Column[int]:
    return sa.Column("protein_id", sa.BigInteger, nullable=False)


def text(name: str, *, nullable: bool = False, primary_key: bool = False) -> sa.Column[str]:
    return sa.Column(name, sa.String, nullable=nullable, primary_key=primary_key)


def integer(name: str, *, primary_key: bool = False) -> sa.Column[int]:
    return sa.Column(
        name, sa.BigInteger, nullable=False, primary_key=primary_key, autoincrement=False
    )
