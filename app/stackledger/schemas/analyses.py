"""Background analyses of a fit."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from stackledger.schemas.common import Response

Status = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")


class Failure(Response):
    code: str
    detail: str


class Analysis(Response):
    id: str
    project: str
    fit_id: str
    kind: str
    options: dict[str, Any]
    status: Status
    progress: float = Field(description="From 0 to 1")
    result: dict[str, Any] | None
    error: Failure | None
    actor: str
    created_at: datetime
    finished_at: datetime | None
