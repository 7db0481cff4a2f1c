"""Aliases. A move is a new row, never an overwrite, so every past state can be asked for.

Letter case makes no difference to an alias, which keeps the spelling that it was first given.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select

from stackledger.domain.access import Caller
from stackledger.domain.ledger.chain import Action, LockedChain, lock_chain
from stackledger.domain.ledger.hashed_rows import write_hashed_row
from stackledger.domain.registry.entries import find_entry, require_active
from stackledger.domain.registry.versions import no_such_version
from stackledger.errors import AliasMovedError, AmbiguousNameError, InvalidInputError, NotFoundError
from stackledger.schemas.common import Page
from stackledger.schemas.queries import HistoryQuery
from stackledger.schemas.registry import AliasMove, AliasRequest
from stackledger.storage import Store
from stackledger.storage.encoding import to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import alias_moves
from stackledger.storage.unreadable import read_each

END_OF_TIME = 2**63 - 1

_RESERVED = ("latest", "versions", "history", "aliases")
_MOVES = select(alias_moves).where(
    alias_moves.c.project == bindparam("project"), alias_moves.c.name == bindparam("name")
)
_IS_ALIAS = func.lower(alias_moves.c.alias) == func.lower(bindparam("alias"))
_LAST_MOVES = _MOVES.where(
    alias_moves.c.seq.in_(
        _MOVES.with_only_columns(func.max(alias_moves.c.seq))
        .where(_IS_ALIAS, alias_moves.c.created_at <= bindparam("as_of"))
        .group_by(alias_moves.c.alias)
        .correlate(None)
    )
).order_by(alias_moves.c.seq)


def version_of_alias(
    connection: Connection, project: str, name: str, alias: str, as_of: int
) -> int | None:
    meant = _meant(_last_moves(connection, project, name, alias, as_of), name, alias)
    return meant[0].version if meant else None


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
        moves = _last_moves(chain.connection, project, entry.name, alias)
        live = _meant(moves, entry.name, None)
        current = live[0].version if live else None
        if request.expected_version not in (None, current or 0):
            raise AliasMovedError(
                f"{alias!r} is {f'at version {current}' if current else 'not set'}, which is not "
                "what you expected. Look at its history, then try again.",
                current_version=current,
            )
        if current == request.version:
            return live[-1]
        spellings = [move.alias for move in live or moves[-1:]] or [alias]
        for spelling in spellings:
            move = _write(chain, entry.name, spelling, current, request.version, request.reason)
        return move


def remove_alias(
    store: Store, caller: Caller, project: str, name: str, alias: str, reason: str | None
) -> AliasMove:
    with lock_chain(store, project, caller.name) as chain:
        entry = find_entry(chain.connection, project, name)
        require_active(entry)
        if not (moves := _last_moves(chain.connection, project, entry.name, alias)):
            raise NotFoundError(f"{entry.name!r} has no alias {alias!r}.")
        live, last = _meant(moves, entry.name, alias), moves[-1]
        if live and any(move.alias == alias and move.version is None for move in moves):
            # Sending the removal of one twin again must not take the other with it.
            raise AmbiguousNameError(
                f"{alias!r} has been removed, and {_places(live)}. Spell it so to remove it.",
                names=[move.alias for move in live],
            )
        for move in live:
            last = _write(chain, entry.name, move.alias, move.version, None, reason)
        return last


def list_moves(store: Store, project: str, name: str, query: HistoryQuery) -> Page[AliasMove]:
    statement = _MOVES if query.alias is None else _MOVES.where(_IS_ALIAS).params(alias=query.alias)
    with store.database.read() as connection:
        statement = statement.params(
            project=project, name=find_entry(connection, project, name).name
        )
        rows, cursor = fetch_page(connection, statement, [alias_moves.c.seq], query)
    items, unreadable = read_each(rows, _moves, "alias move", lambda row: row.seq)
    return Page[AliasMove](items=items, next_cursor=cursor, unreadable=unreadable)


def _last_moves(
    connection: Connection, project: str, name: str, alias: str, as_of: int = END_OF_TIME
) -> list[AliasMove]:
    """Of each spelling, oldest first. Only the first release could store more than one."""
    where = {"project": project, "name": name, "alias": alias, "as_of": as_of}
    return _moves(connection.execute(_LAST_MOVES, where).all())


def _meant(moves: list[AliasMove], name: str, spelled: str | None) -> list[AliasMove]:
    """Spellings that are at one version act as one. Otherwise only an exact one is taken."""
    live = [move for move in moves if move.version]
    if len({move.version for move in live}) < 2:
        return live
    if exact := [move for move in live if move.alias == spelled]:
        return exact
    raise AmbiguousNameError(
        f"{_places(live)}, and letter case does not tell aliases apart. Remove the wrong one, with "
        f"DELETE /v1/registry/{name}/aliases/ and its exact spelling. Every spelling then means "
        "the one that is left.",
        names=[move.alias for move in live],
    )


def _places(moves: list[AliasMove]) -> str:
    return " and ".join(f"{move.alias!r} is at version {move.version}" for move in moves)


def _moves(rows: Sequence[Row[Any]]) -> list[AliasMove]:
    return [_move(row._asdict()) for row in rows]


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
