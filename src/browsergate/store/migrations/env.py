"""Alembic's entry point: runs the migrations inside the transaction that `upgrade` was given."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
