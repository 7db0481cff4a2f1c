"""Query strings of the lists."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from stackledger.schemas.common import Role, Unit
from stackledger.schemas.matrices import UnitState

MAX_PAGE = 1000


class PageQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(default=50, ge=1, le=MAX_PAGE)
    cursor: str | None = Field(default=None, description="`next_cursor` of the page before")


class ProjectQuery(PageQuery):
    project: str | None = None


class RecordQuery(ProjectQuery):
    """Filters combine with AND. Without `project`, a list covers all that the caller may see."""

    unit: Unit | None = None
    model: list[str] = Field(default=[], max_length=20)
    tag: list[str] = Field(default=[], max_length=20, description="`tag`, `key` or `key=value`")
    actor: str | None = None
    since: datetime | None = Field(default=None, description="At or after; UTC unless stated")
    until: datetime | None = Field(default=None, description="Before; UTC unless stated")
    text: str | None = Field(
        default=None,
        max_length=200,
        description="Beginnings of words in the id, name, tags, models or provenance",
    )
    format: Literal["json", "csv"] = Field(default="json", description="`csv` exports every match")


class MatrixQuery(RecordQuery):
    role: Role | None = None


class UnitQuery(PageQuery):
    shared_with: str | None = Field(default=None, description="Only those that this matrix holds")
    state: UnitState | None = None


class FitQuery(RecordQuery):
    matrix: str | None = None
    matrix_id: str | None = Field(default=None, description="The same as `matrix`")
    method: str | None = None


class EvaluationQuery(FitQuery):
    fit: str | None = None
    fit_id: str | None = Field(default=None, description="The same as `fit`")


class LedgerQuery(ProjectQuery):
    action: str | None = None
    concerns: str | None = Field(
        default=None, description="An id or a registry name: the entries that name it"
    )


class RegistryQuery(ProjectQuery):
    include_archived: bool = False


class HistoryQuery(ProjectQuery):
    alias: str | None = None
