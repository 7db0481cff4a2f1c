"""Who is asking, and what that allows."""

from dataclasses import dataclass
from functools import cache
from typing import Any, get_args

from sqlalchemy import Connection, Row, Select, Table, bindparam, select

from stackledger.errors import ForbiddenError, NotFoundError
from stackledger.schemas.access import AccessRole

DEFAULT_PROJECT = "default"
_ROLES: tuple[AccessRole, ...] = get_args(AccessRole)


@dataclass(frozen=True)
class Caller:
    name: str
    role: AccessRole
    project: str | None = None
    """None for a caller who may work in every project."""

    def has(self, role: AccessRole) -> bool:
        return _ROLES.index(self.role) >= _ROLES.index(role)

    def require(self, role: AccessRole, to: str) -> None:
        if not self.has(role):
            raise ForbiddenError(
                f"It takes the {role} role to {to}, and this token's role is {self.role}."
            )

    def require_service_wide(self, to: str) -> None:
        if self.project is not None:
            raise ForbiddenError(
                f"It takes a service-wide token to {to}; this one is for {self.project!r} alone."
            )

    def scope(self, requested: str | None) -> str | None:
        """The project that a list covers; None for all."""
        if self.project is not None and requested not in (None, self.project):
            # The same answer whether or not the other project exists.
            raise ForbiddenError(f"This token is for project {self.project!r} alone.")
        return self.project if requested is None else requested

    def working_project(self, requested: str | None) -> str:
        project = self.scope(requested)
        return DEFAULT_PROJECT if project is None else project

    def find(self, connection: Connection, table: Table, noun: str, record_id: str) -> Row[Any]:
        """A record of another project is as absent as one that never was."""
        row = connection.execute(_by_id(table), {"id": record_id}).first()
        if row is None or self.project not in (None, row.project):
            raise NotFoundError(f"There is no {noun} with this id.")
        return row


@cache
def _by_id(table: Table) -> Select[Any]:
    return select(table).where(table.c.id == bindparam("id"))


LOCAL_ADMIN = Caller("local", "admin")
