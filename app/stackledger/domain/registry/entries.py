"""Registry entries: a name, its description, and whether it is archived."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, Update, bindparam, func, select, update

from stackledger.domain.access import Caller
from stackledger.domain.ledger.chain import Action, lock_chain, read_head
from stackledger.errors import AmbiguousNameError, ArchivedError, NotFoundError
from stackledger.schemas.common import Page
from stackledger.schemas.queries import RegistryQuery
from stackledger.schemas.registry import EntryChange, RegistryEntry
from stackledger.storage import Store
from stackledger.storage.encoding import to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import alias_moves, registry_entries, registry_versions
from stackledger.storage.unreadable import read_each

_IS_ENTRY = (
    registry_entries.c.project == bindparam("of_project"),
    registry_entries.c.name == bindparam("of_name"),
)
_ENTRIES = select(
    registry_entries,
    select(func.max(registry_versions.c.version))
    .where(
        registry_versions.c.project == registry_entries.c.project,
        registry_versions.c.name == registry_entries.c.name,
    )
    .scalar_subquery()
    .label("latest_version"),
)
_AS_SPELLED = _ENTRIES.where(*_IS_ENTRY)
_IN_ANY_CASE = _ENTRIES.where(
    _IS_ENTRY[0], func.lower(registry_entries.c.name) == func.lower(bindparam("of_name"))
)
_AMEND: Update = update(registry_entries).where(*_IS_ENTRY)
_LAST_MOVES = (
    select(func.max(alias_moves.c.seq))
    .where(
        alias_moves.c.project == bindparam("project"),
        alias_moves.c.name.in_(bindparam("names", expanding=True)),
    )
    .group_by(alias_moves.c.name, alias_moves.c.alias)
    .correlate(None)
)
_ALIASES = select(alias_moves.c.name, alias_moves.c.alias, alias_moves.c.version).where(
    alias_moves.c.project == bindparam("project"),
    alias_moves.c.name.in_(bindparam("names", expanding=True)),
    alias_moves.c.seq.in_(_LAST_MOVES),
    alias_moves.c.version.is_not(None),
)


def entry_named(connection: Connection, project: str, name: str) -> Row[Any] | None:
    """In any letter case. Twins from the first release are each found by their own spelling."""
    key = {"of_project": project, "of_name": name}
    if entry := connection.execute(_AS_SPELLED, key).first():
        return entry
    found = connection.execute(_IN_ANY_CASE, key).all()
    if len(found) > 1:
        names = sorted(twin.name for twin in found)
        raise AmbiguousNameError(
            f"{name!r} could be the entry {' or '.join(map(repr, names))}. Spell it exactly.",
            names=names,
        )
    return found[0] if found else None


def find_entry(connection: Connection, project: str, name: str) -> Row[Any]:
    """Go on with its `name`, which is the stored spelling."""
    if (entry := entry_named(connection, project, name)) is None:
        raise NotFoundError(f"Project {project!r} has no registry entry {name!r}.")
    return entry


def require_active(entry: Row[Any]) -> None:
    if entry.archived:
        raise ArchivedError(
            f"{entry.name!r} is archived. Bring it back first, with "
            f'PATCH /v1/registry/{entry.name} {{"archived": false}}.'
        )


def current_aliases(
    connection: Connection, project: str, names: Collection[str]
) -> defaultdict[str, dict[str, int]]:
    aliases: defaultdict[str, dict[str, int]] = defaultdict(dict)
    rows = connection.execute(_ALIASES, {"project": project, "names": list(names)})
    for name, alias, version in sorted(rows):
        aliases[name][alias] = version
    return aliases


def get_entry(store: Store, project: str, name: str) -> RegistryEntry:
    with store.database.read() as connection:
        return _views(connection, project, [find_entry(connection, project, name)])[0]


def list_entries(store: Store, project: str, query: RegistryQuery) -> Page[RegistryEntry]:
    statement = _ENTRIES.where(registry_entries.c.project == project)
    if not query.include_archived:
        statement = statement.where(~registry_entries.c.archived)
    with store.database.read() as connection:
        read_head(connection, project)
        rows, cursor = fetch_page(connection, statement, [registry_entries.c.created_at], query)
        views = partial(_views, connection, project)
        items, unreadable = read_each(rows, views, "registry entry", lambda row: row.name)
    return Page[RegistryEntry](items=items, next_cursor=cursor, unreadable=unreadable)


def change_entry(
    store: Store, caller: Caller, project: str, name: str, change: EntryChange
) -> RegistryEntry:
    """Archiving hides an entry from lists and freezes it. Its versions still resolve."""
    columns = change.model_dump(include={"description"}, exclude_unset=True)
    if change.archived is not None:
        columns["archived"] = change.archived
    with lock_chain(store, project, caller.name) as chain:
        entry = find_entry(chain.connection, project, name)
        name = entry.name
        if any(getattr(entry, column) != value for column, value in columns.items()):
            chain.connection.execute(_AMEND, {"of_project": project, "of_name": name, **columns})
            chain.append(Action.REGISTRY_ENTRY_CHANGED, name, **columns, reason=change.reason)
    return get_entry(store, project, name)


def _views(connection: Connection, project: str, rows: Collection[Row[Any]]) -> list[RegistryEntry]:
    aliases = current_aliases(connection, project, [row.name for row in rows])
    return [
        RegistryEntry.model_validate(
            row._asdict()
            | {"created_at": to_datetime(row.created_at), "aliases": aliases[row.name]}
        )
        for row in rows
    ]
