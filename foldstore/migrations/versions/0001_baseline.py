"""The first format."""

from alembic import op

from foldstore.migrations import BASELINE

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.get_bind().exec_driver_sql(BASELINE.read_text(encoding="utf-8"))
