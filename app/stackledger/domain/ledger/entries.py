"""Reading the ledger."""

from collections.abc import Collection
from typing import Any

import orjson
from sqlalchemy import Connection, Row, select

from stackledger.domain.ledger.chain import Action, read_head
from stackledger.schemas.common import Page
from stackledger.schemas.ledger import Entry
from stackledger.schemas.queries import LedgerQuery
from stackledger.storage import Store
from stackledger.storage.encoding import to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import ledger


def list_entries(store: Store, project: str, query: LedgerQuery) -> Page[Entry]:
    statement = select(ledger).where(ledger.c.project == project)
    if query.action is not None:
        statement = statement.where(ledger.c.action == query.action)
    if query.concerns is not None:
        statement = statement.where(ledger.c.concerns == query.concerns)
    with store.database.read() as connection:
        read_head(connection, project)
        rows, cursor = fetch_page(connection, statement, [ledger.c.seq], query)
    return Page[Entry](items=[_entry(row) for row in rows], next_cursor=cursor)


def find_entries(
    connection: Connection,
    project: str,
    *,
    concerns: Collection[str] | None = None,
    actions: Collection[Action] | None = None,
) -> list[Entry]:
    """Oldest first."""
    statement = select(ledger).where(ledger.c.project == project)
    if concerns is not None:
        statement = statement.where(ledger.c.concerns.in_(concerns))
    if actions is not None:
        statement = statement.where(ledger.c.action.in_([action.value for action in actions]))
    return sorted(map(_entry, connection.execute(statement)), key=lambda entry: entry.seq)


def entry_at(connection: Connection, project: str, seq: int) -> Entry:
    statement = select(ledger).where(ledger.c.project == project, ledger.c.seq == seq)
    return _entry(connection.execute(statement).one())


def _entry(row: Row[Any]) -> Entry:
    readable = {"created_at": to_datetime(row.created_at), "details": orjson.loads(row.details)}
    return Entry.model_validate(row._asdict() | readable)
