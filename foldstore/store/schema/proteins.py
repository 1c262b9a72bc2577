"""Proteins, datasets and labels."""

import sqlalchemy as sa

from foldstore.store.schema.base import integer, metadata, protein_id, text


def _label() -> list[sa.Column[str]]:
    levels = ("class", "fold", "superfamily", "family")
    return [text("scheme"), *(text(level, nullable=True) for level in levels)]


counters = sa.Table("counters", metadata, text("name", primary_key=True), integer("value"))

proteins = sa.Table(
    "proteins",
    metadata,
    protein_id(),
    text("name"),
    text("sequence"),
    integer("length"),
    info={"key": ["protein_id"]},
)

# A checksum of each protein's sequence, name and aliases, to find it without reading them all.
keys = sa.Table("keys", metadata, protein_id(), integer("key"))

aliases = sa.Table("aliases", metadata, protein_id(), text("alias"))

datasets = sa.Table("datasets", metadata, text("dataset", primary_key=True), text("description"))

memberships = sa.Table(
    "memberships",
    metadata,
    text("dataset"),
    protein_id(),
    text("split", nullable=True),
    integer("position"),
    # The `Match` of the entry that gave the sequence.
    integer("brought_by"),
    info={"key": ["dataset", "protein_id", "split"]},
)

sources = sa.Table(
    "sources",
    metadata,
    text("dataset", primary_key=True),
    text("kind", primary_key=True),
    text("source"),
    # A `Standing`: a source of a lower one takes over.
    integer("standing"),
)

labels = sa.Table(
    "labels",
    metadata,
    protein_id(),
    text("source"),
    *_label(),
    info={"key": ["protein_id", "source"]},
)

attributes = sa.Table(
    "attributes",
    metadata,
    text("dataset"),
    protein_id(),
    text("name"),
    text("value"),
    info={"key": ["dataset", "protein_id", "name"]},
)

domains = sa.Table(
    "domains",
    metadata,
    text("source"),
    text("name"),
    text("code", nullable=True),
    text("region", nullable=True),
    *_label(),
    info={"key": ["source", "name"]},
)

nodes = sa.Table(
    "nodes", metadata, text("source"), text("node"), text("name"), info={"key": ["source", "node"]}
)

rejects = sa.Table(
    "rejects", metadata, text("dataset"), text("file"), text("record"), text("reason")
)
