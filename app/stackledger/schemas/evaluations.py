"""Evaluations of a fit on a test set."""

from typing import Any, Literal

from pydantic import Field

from stackledger.schemas.common import (
    Check,
    Described,
    Finding,
    Number,
    Recorded,
    Response,
    Unit,
    examples,
)
from stackledger.schemas.ledger import Head


class EvaluationRequest(Described):
    model_config = examples(
        {"fit_id": "fit_0123456789abcdef0123", "matrix_id": "mat_0123456789abcdef0123"}
    )

    fit_id: str
    matrix_id: str
    exclude_touched: bool = Field(default=False, description="Evaluate on the untouched units")


class Comparison(Response):
    against: str
    kind: Literal["model", "equal", "best"]
    difference: Number | None = Field(description="The stack minus `against`")
    standard_error: Number | None
    interval: list[Number] | None = Field(description="95% t interval")


class EvaluationBrief(Response):
    id: str
    matrix_id: str
    score: Number
    n_rows: int
    verdict: str
    look: int = Field(description="1 is the primary result on these units")
    looks_since: int = Field(default=0, description="Later evaluations on these units")


class Evaluation(EvaluationBrief, Recorded):
    fit_id: str
    method: str
    unit: Unit
    better: Literal["higher", "lower"]
    n_units: int = Field(description="Independent units: subjects, where rows have them")
    n_excluded: int
    impossible_rows: int
    model_scores: dict[str, Number]
    metrics: dict[str, Number | None] | None
    best_model: str | None
    comparisons: list[Comparison]
    checks: list[Check] = Field(description="How the test set could be held against the fit's data")
    shared_subjects: int | None = Field(description="With the stacking set; null without ids")
    warnings: list[Finding]
    provenance: dict[str, Any]
    ledger_head: Head | None = Field(default=None, description="The chain as it was recorded")
