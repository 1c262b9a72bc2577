"""The registry of feature tables. Their values are in the schema `_values`, outside Alembic."""

import sqlalchemy as sa

from foldstore.store.schema.base import integer, metadata, text

variants = sa.Table(
    "variants",
    metadata,
    text("variant", primary_key=True),
    text("name"),
    text("parameters"),
    text("sources"),
    sa.Column("owns_name", sa.Boolean, nullable=False),
)

versions = sa.Table(
    "versions",
    metadata,
    text("variant", primary_key=True),
    integer("version", primary_key=True),
    text("kind"),
    text("fingerprint"),
    text("definition"),
    text("reads"),
    text("columns"),
    # The table in `_values`, which versions of one definition share, and how it holds a row.
    text("storage"),
    text("layout"),
    text("cause"),
    sa.Column("created", sa.DateTime, nullable=False),
    sa.Column("removed", sa.Boolean, nullable=False),
)

# What a run or a model needs, and so cannot be removed: a dataset, or a feature table's version.
pins = sa.Table("pins", metadata, text("holder"), text("kind"), text("name"))
