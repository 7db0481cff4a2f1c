"""Versions: immutable, and numbered 1, 2, 3 with no gap."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import orjson
from sqlalchemy import Row, bindparam, insert, select

from stackledger.domain.access import Caller
from stackledger.domain.evaluations.stored_evaluations import evaluations_by_fit
from stackledger.domain.guard.history import Histories
from stackledger.domain.guard.queries import spent_test_sets
from stackledger.domain.ledger.chain import Action, lock_chain
from stackledger.domain.ledger.hashed_rows import write_hashed_row
from stackledger.domain.registry.entries import (
    current_aliases,
    entry_named,
    find_entry,
    require_active,
)
from stackledger.domain.registry.standing import standing_of
from stackledger.errors import InvalidInputError, NotFoundError
from stackledger.schemas.common import Page
from stackledger.schemas.fits import FitSummary
from stackledger.schemas.queries import PageQuery
from stackledger.schemas.registry import Version, VersionRequest
from stackledger.storage import Store
from stackledger.storage.encoding import to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import fits, registry_entries, registry_versions
from stackledger.storage.unreadable import read_each, reading

_VERSIONS = (
    select(registry_versions, fits.c.document)
    .join_from(registry_versions, fits)
    .where(
        registry_versions.c.project == bindparam("project"),
        registry_versions.c.name == bindparam("name"),
    )
)
_COLUMNS = [str(column.name) for column in _VERSIONS.selected_columns]
_ONE = _VERSIONS.where(registry_versions.c.version == bindparam("version"))
_OF_FIT = select(registry_versions.c.version).where(
    registry_versions.c.fit_id == bindparam("fit_id"), registry_versions.c.name == bindparam("name")
)
_NEW_ENTRY = insert(registry_entries)


def register_version(
    store: Store, caller: Caller, project: str | None, name: str, request: VersionRequest
) -> tuple[Version, bool]:
    """Returns the version, and whether it is new. The project defaults to the fit's own."""
    with store.database.read() as connection:
        fit = caller.find(connection, fits, "fit", request.fit_id)
    if caller.scope(project) not in (None, fit.project):
        raise InvalidInputError(
            f"The fit belongs to project {fit.project!r}, so it is registered there. "
            f"Send ?project={fit.project}."
        )
    with lock_chain(store, fit.project, caller.name) as chain:
        connection, histories = chain.connection, Histories(store, chain.connection)
        entry = entry_named(connection, fit.project, name)
        name, number = (entry.name, entry.latest_version + 1) if entry else (name, 1)
        if known := connection.scalar(_OF_FIT, {"fit_id": fit.id, "name": name}):
            return read_version(histories, fit.project, name, known), False
        if entry:
            require_active(entry)
        else:
            first = {"name": name, "archived": False}
            connection.execute(
                _NEW_ENTRY, first | {"project": fit.project, "created_at": chain.next_time}
            )
        facts = {"version": number, "fit_id": fit.id, "description": request.description}
        row = write_hashed_row(
            chain, Action.VERSION_REGISTERED, name, facts | {"name": name}, **facts
        )
        return _views(histories, [row | {"document": fit.document}], {})[0], True


def read_version(histories: Histories, project: str, name: str, number: int) -> Version:
    key = {"project": project, "name": name, "version": number}
    if not (rows := histories.connection.execute(_ONE, key).all()):
        raise no_such_version(find_entry(histories.connection, project, name))
    with reading("version", number):
        return _stored_views(histories, project, name, rows)[0]


def no_such_version(entry: Row[Any]) -> NotFoundError:
    return NotFoundError(f"{entry.name!r} has versions 1 to {entry.latest_version} only.")


def list_versions(store: Store, project: str, name: str, query: PageQuery) -> Page[Version]:
    with store.database.snapshot() as connection:
        name = find_entry(connection, project, name).name
        statement = _VERSIONS.params(project=project, name=name)
        rows, cursor = fetch_page(connection, statement, [registry_versions.c.version], query)
        views = partial(_stored_views, Histories(store, connection), project, name)
        items, unreadable = read_each(rows, views, "version", lambda row: row.version)
    return Page[Version](items=items, next_cursor=cursor, unreadable=unreadable)


def _stored_views(
    histories: Histories, project: str, name: str, rows: Sequence[Row[Any]]
) -> list[Version]:
    aliases = current_aliases(histories.connection, project, [name])[name]
    return _views(histories, [dict(zip(_COLUMNS, row, strict=False)) for row in rows], aliases)


def _fit_fields(row: dict[str, Any]) -> dict[str, Any]:
    with reading("fit", row["fit_id"]):
        return dict(orjson.loads(row["document"]))


def _views(
    histories: Histories, rows: list[dict[str, Any]], aliases: dict[str, int]
) -> list[Version]:
    documents = list(map(_fit_fields, rows))
    evaluations = evaluations_by_fit(histories, [fit["id"] for fit in documents])
    spent = spent_test_sets(histories.connection, [fit["matrix_id"] for fit in documents])
    views = []
    for row, fit in zip(rows, documents, strict=True):
        looks = evaluations[fit["id"]]
        of_round = FitSummary.model_validate(fit) if fit.get("series") else None
        fit |= row
        fit["created_at"] = to_datetime(row["created_at"])
        fit["aliases"] = [alias for alias, number in aliases.items() if number == row["version"]]
        fit["standing"] = standing_of(histories, looks, spent[fit["matrix_id"]], of_round)
        fit["evaluations"] = looks
        views.append(Version.model_validate(fit))
    return views
