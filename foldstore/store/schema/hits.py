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

# Every pair of the sequences of one search has been tried.
searches = sa.Table(
    "searches",
    metadata,
    text("source"),
    integer("search"),
    integer("key"),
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
