"""Why a dataset that was made from another lacks some of its proteins."""

import sqlalchemy as sa

from foldstore.store.schema.base import metadata, protein_id, text

dropped = sa.Table(
    "dropped",
    metadata,
    text("dataset"),
    protein_id(),
    text("reason"),
    text("detail"),
    sa.Column("partner_id", sa.BigInteger),
    info={"key": ["dataset", "protein_id"]},
)
