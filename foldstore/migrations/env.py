"""Alembic's entry point. The caller passes a connection, and owns its transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="_store")
context.run_migrations()
