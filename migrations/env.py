"""Runs on the connection that `stackledger.storage.migration` has opened and locked."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
