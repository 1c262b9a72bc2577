"""Alignments, and which sets of sequences have been aligned."""

import sqlalchemy as sa

from foldstore.store.schema.base import integer, metadata, protein_id, text


def _measures(*names: str) -> list[sa.Column[float]]:
    return [sa.Column(name, sa.Float, nullable=False) for name in names]


# A sequence goes by its key, so that proteins which share it share its alignments.
alignments = sa.Table(
    "alignments",
    metadata,
    text("source"),
    integer("query_key"),
    integer("target_key"),
    *_measures("bits", "identity", "peak_identity", "coverage"),
    info={"key": ["source", "query_key", "target_key"]},
)

# Each sequence of a search has been tried with all that are before it in a library, or else it was
# spared some of those that the search's hits link it to.
searches = sa.Table(
    "searches",
    metadata,
    text("source"),
    integer("search"),
    integer("key"),
    sa.Column("spared", sa.Boolean, nullable=False),
    info={"key": ["search", "key"]},
)

imported_hits = sa.Table(
    "imported_hits",
    metadata,
    text("dataset"),
    text("source"),
    protein_id(),
    integer("target_id"),
    *_measures("bits", "identity", "coverage", "evalue"),
)
