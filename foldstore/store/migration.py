"""Bringing an older store up to this release's format."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from foldstore import migrations
from foldstore.store.connection import SETTINGS, view_definitions


def engine(path: Path) -> sa.Engine:
    """An engine that lets go of the file with each connection."""
    url = sa.URL.create("duckdb", database=str(path))
    return sa.create_engine(url, poolclass=sa.NullPool, connect_args={"config": SETTINGS})


def migrate(path: Path) -> None:
    """Apply the missing revisions and renew the views, all in one transaction."""
    config = Config()
    config.set_main_option("script_location", str(migrations.FOLDER).replace("%", "%%"))
    try:
        with engine(path).begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
            connection.exec_driver_sql(view_definitions())
    except sa.exc.DBAPIError as error:
        raise error.orig or error from None
