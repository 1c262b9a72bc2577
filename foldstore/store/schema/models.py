"""Trained models, their predictions, and the inputs that are kept for learned sets."""

import sqlalchemy as sa

from foldstore.store.schema.base import integer, metadata, protein_id, text

models = sa.Table(
    "models",
    metadata,
    text("model", primary_key=True),
    sa.Column("created", sa.DateTime, nullable=False),
    text("dataset"),
    text("task"),
    # JSON: the origin, settings, features, versions, tuned parameters and libraries.
    text("record"),
)

model_rows = sa.Table(
    "model_rows",
    metadata,
    text("model"),
    integer("row"),
    protein_id(),
    text("label"),
    integer("group"),
    info={"key": ["model", "row"]},
)

predictions = sa.Table(
    "predictions",
    metadata,
    text("dataset"),
    text("model"),
    protein_id(),
    # A hash of the weights and feature versions behind the row. Another hash makes it stale.
    text("basis"),
    sa.Column("created", sa.DateTime, nullable=False),
    # JSON: the row as `predict` prints it, after the name.
    text("answer"),
    info={"key": ["dataset", "model", "protein_id"]},
)

# Tracks have no versions, so a run or a model keeps a copy of those that its learned sets read.
kept_inputs = sa.Table(
    "kept_inputs",
    metadata,
    text("holder"),
    text("name"),
    sa.Column("parquet", sa.LargeBinary, nullable=False),
    info={"key": ["holder", "name"]},
)
