"""Runs the revisions on the connection, and in the transaction, that the catalog hands over."""

from alembic import context

given = context.config.attributes
context.configure(connection=given["connection"], version_table_schema=given["schema"])
context.run_migrations()
