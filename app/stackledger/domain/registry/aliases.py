"""Aliases. A move is a new row, never an overwrite, so every past state can be asked for."""

from typing import Any

from sqlalchemy import Connection, bindparam, select

from stackledger.domain.access import Caller
from stackledger.domain.ledger.chain import Action, LockedChain, lock_chain
from stackledger.domain.ledger.hashed_rows import write_hashed_row
from stackledger.domain.registry.entries import find_entry, require_active
from stackledger.domain.registry.versions import no_such_version
from stackledger.errors import AliasMovedError, InvalidInputError, NotFoundError
from stackledger.schemas.common import Page
from stackledger.schemas.queries import HistoryQuery
from stackledger.schemas.registry import AliasMove, AliasRequest
from stackledger.storage import Store
from stackledger.storage.encoding import to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import alias_moves

END_OF_TIME = 2**63 - 1

_RESERVED = ("latest", "versions", "history", "aliases")
_MOVES = select(alias_moves).where(
    alias_moves.c.project == bindparam("project"), alias_moves.c.name == bindparam("name")
)
_LAST_MOVE = (
    _MOVES.where(
        alias_moves.c.alias == bindparam("alias"), alias_moves.c.created_at <= bindparam("as_of")
    )
    .order_by(alias_moves.c.seq.desc())
    .limit(1)
)


def last_move(
    connection: Connection, project: str, name: str, alias: str, as_of: int = END_OF_TIME
) -> AliasMove | None:
    where = {"project": project, "name": name, "alias": alias, "as_of": as_of}
    row = connection.execute(_LAST_MOVE, where).first()
    return None if row is None else _move(row._asdict())


def set_alias(
    store: Store, caller: Caller, project: str, name: str, alias: str, request: AliasRequest
) -> AliasMove:
    if alias.isdigit() or alias.lower() in _RESERVED:
        raise InvalidInputError(
            f"An alias cannot be a number or one of: {', '.join(_RESERVED)}. Try `champion`."
        )
    with lock_chain(store, project, caller.name) as chain:
        entry = find_entry(chain.connection, project, name)
        require_active(entry)
        if request.version > entry.latest_version:
            raise no_such_version(entry)
        last = last_move(chain.connection, project, name, alias)
        current = last.version if last else None
        if request.expected_version not in (None, current or 0):
            raise AliasMovedError(
                f"{alias!r} is {f'at version {current}' if current else 'not set'}, which is not "
                "what you expected. Look at its history, then try again.",
                current_version=current,
            )
        if last and current == request.version:
            return last
        return _write(chain, name, alias, current, request.version, request.reason)


def remove_alias(
    store: Store, caller: Caller, project: str, name: str, alias: str, reason: str | None
) -> AliasMove:
    with lock_chain(store, project, caller.name) as chain:
        require_active(find_entry(chain.connection, project, name))
        last = last_move(chain.connection, project, name, alias)
        if last is None:
            raise NotFoundError(f"{name!r} has no alias {alias!r}.")
        if last.version is None:
            return last
        return _write(chain, name, alias, last.version, None, reason)


def list_moves(store: Store, project: str, name: str, query: HistoryQuery) -> Page[AliasMove]:
    statement = _MOVES.params(project=project, name=name)
    if query.alias is not None:
        statement = statement.where(alias_moves.c.alias == query.alias)
    with store.database.read() as connection:
        find_entry(connection, project, name)
        rows, cursor = fetch_page(connection, statement, [alias_moves.c.seq], query)
    return Page[AliasMove](items=[_move(row._asdict()) for row in rows], next_cursor=cursor)


def _write(
    chain: LockedChain,
    name: str,
    alias: str,
    previous: int | None,
    version: int | None,
    reason: str | None,
) -> AliasMove:
    facts = {"alias": alias, "version": version, "previous_version": previous, "reason": reason}
    return _move(write_hashed_row(chain, Action.ALIAS_MOVED, name, facts | {"name": name}, **facts))


def _move(row: dict[str, Any]) -> AliasMove:
    return AliasMove.model_validate(row | {"created_at": to_datetime(row["created_at"])})
