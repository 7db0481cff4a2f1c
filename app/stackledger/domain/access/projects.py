"""Projects. Each has its own ledger, and the rules never reach from one into another."""

from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.dialects import postgresql, sqlite

from stackledger.domain.access.caller import Caller
from stackledger.domain.ledger.chain import GENESIS_HASH, Action, LockedChain
from stackledger.schemas.access import Project, ProjectRequest
from stackledger.schemas.common import Page
from stackledger.schemas.queries import PageQuery
from stackledger.storage import Store
from stackledger.storage.encoding import now, to_datetime
from stackledger.storage.paging import fetch_page
from stackledger.storage.schema import projects


def create_project(store: Store, caller: Caller, request: ProjectRequest) -> tuple[Project, bool]:
    """Returns the project, and whether it is new."""
    caller.require_service_wide("create a project")
    insert = sqlite.insert(projects) if store.database.is_sqlite else postgresql.insert(projects)
    empty_chain = {"head_seq": 0, "head_hash": GENESIS_HASH, "head_at": 0}
    with store.database.write() as connection:
        is_new = connection.scalar(
            insert.values(
                **request.model_dump(), **empty_chain, actor=caller.name, created_at=now()
            )
            .on_conflict_do_nothing()
            .returning(projects.c.name)
        )
        if is_new:
            LockedChain(connection, request.name, caller.name).append(
                Action.PROJECT_CREATED, request.name
            )
        row = connection.execute(select(projects).where(projects.c.name == request.name)).one()
    return _project(row), bool(is_new)


def list_projects(store: Store, caller: Caller, query: PageQuery) -> Page[Project]:
    statement = select(projects)
    if caller.project is not None:
        statement = statement.where(projects.c.name == caller.project)
    with store.database.read() as connection:
        keys = [projects.c.created_at, projects.c.name]
        rows, cursor = fetch_page(connection, statement, keys, query)
    return Page[Project](items=[_project(row) for row in rows], next_cursor=cursor)


def _project(row: Row[Any]) -> Project:
    return Project.model_validate(row._asdict() | {"created_at": to_datetime(row.created_at)})
