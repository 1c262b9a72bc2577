"""Alembic's entry point. The caller passes a connection, and owns its transaction."""

from alembic import context

connection = context.config.attributes["connection"]
connection.exec_driver_sql("create schema if not exists _store")
context.configure(connection=connection, version_table_schema="_store")
context.run_migrations()
