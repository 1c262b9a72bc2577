"""Runs. A label or a prediction is text; a number is written so that it reads back exactly."""

import sqlalchemy as sa

from foldstore.store.schema.base import integer, metadata, protein_id, text

runs = sa.Table(
    "runs",
    metadata,
    integer("run_id", primary_key=True),
    sa.Column("created", sa.DateTime, nullable=False),
    text("dataset"),
    text("task"),
    # JSON: the origin, settings, features, versions, tuned parameters, libraries and scores.
    text("record"),
)

run_rows = sa.Table(
    "run_rows",
    metadata,
    integer("run_id"),
    integer("row"),
    text("dataset"),
    protein_id(),
    text("split", nullable=True),
    text("label"),
    integer("group"),
    text("given_fold", nullable=True),
    info={"key": ["run_id", "row"]},
)

run_answers = sa.Table(
    "run_answers",
    metadata,
    integer("run_id"),
    integer("repeat"),
    integer("fold"),
    integer("row"),
    text("predicted"),
    sa.Column("probability", sa.Float, nullable=True),
    text("copy"),
    info={"key": ["run_id", "repeat", "row"]},
)
