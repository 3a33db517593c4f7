"""Alembic runs this, on the connection that database.py gives it and inside that transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
