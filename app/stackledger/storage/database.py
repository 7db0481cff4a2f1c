"""Connections and transactions on SQLite or PostgreSQL."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Insert,
    RowMapping,
    Select,
    Table,
    create_engine,
    event,
    exc,
    make_url,
)
from sqlalchemy.dialects import postgresql, sqlite
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_random

from stackledger.errors import BusyError, StorageFullError, UnavailableError

LOCK_TIMEOUT_SECONDS = 30
_POSTGRES_DISK_FULL = "53100"


def database_url(configured: str | None, data_dir: Path) -> URL:
    if configured is None:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(data_dir.resolve() / "stackledger.db"))
    url = make_url(configured)
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    return url


class Database:
    """The driver stays in autocommit, so a read is one round trip and a transaction is explicit."""

    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(url) if self.is_sqlite else _postgres_engine(url)
        # SQLite's own wait for the write lock polls with growing sleeps; threads queue here.
        self._writer: AbstractContextManager[Any] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.TimeoutError as error:
            raise BusyError("All database connections are in use. Try again shortly.") from error
        except (exc.OperationalError, exc.InterfaceError) as error:
            raise _explain(error.orig) from error

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Many reads of one moment."""
        with self.read() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
            )
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Committed, durably, before the block is left; rolled back on any error."""
        with self._writer, self.read() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            yield connection
            connection.commit()

    def close(self) -> None:
        self.engine.dispose()


def stream(connection: Connection, statement: Select[Any]) -> Iterator[RowMapping]:
    """Any number of rows in bounded memory. It needs a transaction."""
    with connection.execute(statement.execution_options(yield_per=500)) as result:
        yield from result.mappings()


def insert_missing(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    connection.execute(_insert_missing(connection.dialect.name, table), rows)


@cache
def _insert_missing(dialect: str, table: Table) -> Insert:
    statement = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    return statement.on_conflict_do_nothing()


def _explain(cause: BaseException | None) -> Exception:
    if (
        getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
    ):
        return StorageFullError("The database's disk is full. Free some space and try again.")
    return UnavailableError(
        "The database cannot be reached or written to; the server's log has the cause. "
        "Uploads, fits and evaluations are safe to repeat."
    )


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        pool_size=16,
        max_overflow=-1,  # A read on the event loop must never wait for a connection.
        hide_parameters=True,
        connect_args={"timeout": LOCK_TIMEOUT_SECONDS},
    )
    # Processes that start together race to switch to WAL, and SQLite does not wait for that lock.
    patiently: Callable[..., Any] = Retrying(
        retry=retry_if_exception_type(sqlite3.OperationalError),
        stop=stop_after_delay(2),
        wait=wait_random(0.01, 0.05),
        reraise=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        # Otherwise one damaged byte would fail every statement that reads its row.
        connection.text_factory = partial(str, encoding="utf-8", errors="replace")
        patiently(connection.execute, "PRAGMA journal_mode=WAL")
        # Without recursive triggers, INSERT OR REPLACE would pass the append-only triggers.
        for pragma in ("synchronous=FULL", "foreign_keys=ON", "recursive_triggers=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    return create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        pool_size=10,
        max_overflow=6,
        pool_timeout=LOCK_TIMEOUT_SECONDS,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={"connect_timeout": 5},
    )
