"""Versions: immutable, and numbered 1, 2, 3 with no gap."""

from collections.abc import Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, Row, bindparam, insert, select

from stackledger.access import Caller
from stackledger.errors import InvalidInputError, NotFoundError
from stackledger.evaluations.records import evaluations_by_fit
from stackledger.ledger.chain import Action, open_book
from stackledger.ledger.records import write_vouched
from stackledger.registry.entries import (
    count_version,
    current_aliases,
    find_entry,
    require_active,
)
from stackledger.registry.standing import spent_test_sets, standing_of
from stackledger.schemas.common import Page
from stackledger.schemas.evaluations import EvaluationBrief
from stackledger.schemas.queries import PageQuery
from stackledger.schemas.registry import Version, VersionRequest
from stackledger.storage import Store
from stackledger.storage.encoding import to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import fits, registry_entries, registry_versions

_VERSIONS = (
    select(registry_versions, fits.c.document)
    .join_from(registry_versions, fits)
    .where(
        registry_versions.c.project == bindparam("project"),
        registry_versions.c.name == bindparam("name"),
    )
)
_COLUMNS = [str(column.name) for column in _VERSIONS.selected_columns]
_FIELDS, _BRIEF = tuple(Version.model_fields), set(EvaluationBrief.model_fields)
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
    with open_book(store, fit.project, caller.name) as book:
        connection = book.connection
        if known := connection.scalar(_OF_FIT, {"fit_id": fit.id, "name": name}):
            return read_version(connection, fit.project, name, known), False
        if entry := count_version(connection, fit.project, name):
            require_active(entry)
            number = entry.latest_version
        else:
            number = 1
            first = {"name": name, "archived": False, "latest_version": number}
            connection.execute(
                _NEW_ENTRY, first | {"project": fit.project, "created_at": book.next_time}
            )
        facts = {"version": number, "fit_id": fit.id, "description": request.description}
        row = write_vouched(book, Action.VERSION_REGISTERED, name, facts | {"name": name}, **facts)
        (view,) = _views(connection, [row | {"document": fit.document}], {})
    return Version.model_validate(view), True


def read_version(connection: Connection, project: str, name: str, number: int) -> Version:
    rows = connection.execute(_ONE, {"project": project, "name": name, "version": number}).all()
    if not rows:
        raise no_such_version(find_entry(connection, project, name))
    return Version.model_validate(_stored_views(connection, project, name, rows)[0])


def no_such_version(entry: Row[Any]) -> NotFoundError:
    return NotFoundError(f"{entry.name!r} has versions 1 to {entry.latest_version} only.")


def list_versions(store: Store, project: str, name: str, query: PageQuery) -> Page[Version]:
    return Page[Version].model_validate_json(render_versions(store, project, name, query))


def render_versions(store: Store, project: str, name: str, query: PageQuery) -> bytes:
    """A page as JSON, cut from the stored documents: models would take most of the time."""
    statement = _VERSIONS.params(project=project, name=name)
    with store.database.read() as connection:
        find_entry(connection, project, name)
        rows, cursor = fetch_page(connection, statement, [registry_versions.c.version], query)
        items = _stored_views(connection, project, name, rows)
    return orjson.dumps({"items": items, "next_cursor": cursor}, option=orjson.OPT_UTC_Z)


def _stored_views(
    connection: Connection, project: str, name: str, rows: Sequence[Row[Any]]
) -> list[dict[str, Any]]:
    aliases = current_aliases(connection, project, [name])[name]
    return _views(connection, [dict(zip(_COLUMNS, row, strict=False)) for row in rows], aliases)


def _views(
    connection: Connection, rows: list[dict[str, Any]], aliases: dict[str, int]
) -> list[dict[str, Any]]:
    """The fields of `Version`, in plain types."""
    documents = [orjson.loads(row["document"]) for row in rows]
    evaluations = evaluations_by_fit(connection, [fit["id"] for fit in documents])
    spent = spent_test_sets(connection, [fit["matrix_id"] for fit in documents])
    views = []
    for row, fit in zip(rows, documents, strict=True):
        looks = evaluations[fit["id"]]
        fit |= row
        fit["created_at"] = to_datetime(row["created_at"])
        fit["aliases"] = [alias for alias, number in aliases.items() if number == row["version"]]
        fit["standing"] = standing_of(connection, fit["matrix_id"], looks, spent[fit["matrix_id"]])
        fit["evaluations"] = [orjson.loads(look.model_dump_json(include=_BRIEF)) for look in looks]
        views.append({field: fit[field] for field in _FIELDS})
    return views
