"""Reading the ledger."""

from collections.abc import Collection, Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, Row, Select, select, union_all

from stackledger.domain.ledger.chain import Action, entry_hash, read_head
from stackledger.schemas.common import Page, Unreadable
from stackledger.schemas.ledger import Entry
from stackledger.schemas.queries import LedgerQuery
from stackledger.storage import Store
from stackledger.storage.encoding import to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import ledger, ledger_mentions
from stackledger.storage.unreadable import read_each, reading

_NOUN = "ledger entry"


def list_entries(store: Store, project: str, query: LedgerQuery) -> Page[Entry]:
    about = None if query.concerns is None else [query.concerns]
    statement = _matching(project, about, None if query.action is None else [query.action], about)
    with store.database.read() as connection:
        read_head(connection, project)
        rows, cursor = fetch_page(connection, statement, [ledger.c.seq], query)
    items, unreadable = _read_intact(rows)
    return Page[Entry](items=items, next_cursor=cursor, unreadable=unreadable)


def gather_entries(
    connection: Connection,
    project: str,
    *,
    concerns: Collection[str],
    naming: Collection[str],
    actions: Collection[Action] | None = None,
) -> tuple[list[Entry], list[Unreadable]]:
    """For a report: those that concern some records or name some others, oldest first."""
    statement = _matching(project, concerns, actions, naming).order_by(ledger.c.seq)
    return _read_intact(connection.execute(statement).all())


def find_entries(
    connection: Connection,
    project: str,
    *,
    concerns: Collection[str] | None = None,
    actions: Collection[Action] | None = None,
) -> list[Entry]:
    """For a rule, which can leave none out. Oldest first."""
    rows = connection.execute(_matching(project, concerns, actions, None))
    return sorted(map(_entry, rows), key=lambda entry: entry.seq)


def entry_at(connection: Connection, project: str, seq: int) -> Entry:
    statement = select(ledger).where(ledger.c.project == project, ledger.c.seq == seq)
    return _entry(connection.execute(statement).one())


def _matching(
    project: str,
    concerns: Collection[str] | None,
    actions: Collection[str] | None,
    naming: Collection[str] | None,
) -> Select[Any]:
    statement = select(ledger).where(ledger.c.project == project)
    if concerns is not None:
        statement = statement.where(ledger.c.concerns.in_(concerns))
    if naming:
        direct = statement.with_only_columns(ledger.c.seq).correlate(None)
        mentions = select(ledger_mentions.c.seq).where(
            ledger_mentions.c.project == project, ledger_mentions.c.record_id.in_(naming)
        )
        statement = select(ledger).where(
            ledger.c.project == project, ledger.c.seq.in_(union_all(direct, mentions))
        )
    if actions is not None:
        statement = statement.where(ledger.c.action.in_(list(map(str, actions))))
    return statement


def _read_intact(rows: Sequence[Row[Any]]) -> tuple[list[Entry], list[Unreadable]]:
    def intact(row: Row[Any]) -> Entry:
        if entry_hash(row._mapping) != row.hash:
            raise ValueError("The entry does not match its hash.")
        return _entry(row)

    return read_each(rows, lambda some: list(map(intact, some)), _NOUN, lambda row: row.seq)


def _entry(row: Row[Any]) -> Entry:
    with reading(_NOUN, row.seq):
        readable = {"created_at": to_datetime(row.created_at), "details": orjson.loads(row.details)}
        return Entry.model_validate(row._asdict() | readable)
