"""Background analyses of a fit."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field, FiniteFloat

from stackledger.schemas.common import RequestBody, Response, Seed, examples

AnalysisKind = Literal["bootstrap", "influence", "drop_model", "cross_validation", "total_profile"]
Status = Literal["queued", "running", "done", "failed", "cancelled"]


class AnalysisRequest(RequestBody):
    model_config = examples({"kind": "bootstrap", "replicates": 1000})

    kind: AnalysisKind
    replicates: int | None = None
    seed: Seed | None = None
    folds: int | None = None
    level: FiniteFloat | None = None
    totals: list[FiniteFloat] | None = Field(default=None, max_length=1000)


class Failure(Response):
    code: str
    detail: str


class Analysis(Response):
    id: str
    project: str
    fit_id: str
    kind: AnalysisKind
    options: dict[str, Any]
    status: Status
    progress: float = Field(description="From 0 to 1")
    result: dict[str, Any] | None
    error: Failure | None
    actor: str
    created_at: datetime
    finished_at: datetime | None
