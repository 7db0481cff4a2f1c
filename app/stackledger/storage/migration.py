"""Brings a database to this release's schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from stackledger.errors import StackledgerError
from stackledger.storage.database import Database

_PACKAGE = Path(__file__).parent.parent
_MIGRATION_LOCK = 0x5354_4143_4B


class NewerDataError(StackledgerError):
    code, title = "newer-data", "The data comes from a newer release"


def migrate(database: Database) -> None:
    with database.write() as connection:
        upgrade(connection, "head")


def upgrade(connection: Connection, revision: str) -> None:
    """Under one lock until the transaction ends, so replicas that start together migrate once."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    require_known(current_revision(connection))
    config = _config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def current_revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def require_known(revision: str | None) -> None:
    known = {script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()}
    if revision is not None and revision not in known:
        raise NewerDataError(
            f"This data was written by a newer release of stackledger (schema {revision}; this "
            f"release knows up to {max(known)}). Nothing was changed. Upgrade stackledger."
        )


def _config() -> Config:
    # A checkout keeps its migrations at the top level, a wheel inside the package.
    packaged = _PACKAGE / "_migrations"
    scripts = packaged if packaged.is_dir() else _PACKAGE.parent.parent / "migrations"
    config = Config()
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    return config
