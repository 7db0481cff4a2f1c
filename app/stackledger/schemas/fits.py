"""Fits, and what they give for new data."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from stackledger.schemas.common import (
    Finding,
    Number,
    Reason,
    Recorded,
    RequestBody,
    Response,
    Statement,
    Unit,
)


class Spend(RequestBody):
    test_sets: list[str] = Field(min_length=1, max_length=1000)
    reason: Reason


class FitProvenance(Response):
    matrix_sha256: str | None
    options: dict[str, Any]
    seed: int | None
    actor: str
    created_at: datetime
    versions: dict[str, str]
    caller: dict[str, Any]


class SpentTestSets(Response):
    test_sets: list[str]
    reason: str


class Certificate(Response):
    model_config = {"extra": "allow"}

    gap: Number
    scope: Literal["global", "local"] = Field(
        default="global", description="`local` where the loss is not convex"
    )


class Weighting(Response):
    weights: dict[str, float]
    intercept: float | None = None
    group_weights: dict[str, dict[str, float]] | None = None


class FitSummary(Weighting, Recorded):
    matrix_id: str | None
    method: str
    declared: bool = Field(description="The caller gave the weights; they were not fitted")
    unit: Unit
    scale: str
    kind: str
    outcome: str | None
    history: str | None
    n_rows: int | None
    models: list[str]
    shrinkage: Number | None = None
    combiner: dict[str, Any] | None = Field(default=None, description="Its type and other fields")
    objective: Number | None = Field(description="On the stacking set, so in-sample")
    certificate: Certificate | None
    best_model: str | None
    warnings: list[Finding]
    spend: SpentTestSets | None
    confirm: Statement | None = Field(default=None, description="Why its scale is right after all")
    provenance: FitProvenance

    @model_validator(mode="after")
    def _scope_of_the_first_release(self) -> Self:
        """It stored none, and had one loss that is not convex."""
        if self.certificate and self.provenance.options.get("loss") == "gamma":
            self.certificate.scope = "local"
        return self


class Fit(FitSummary):
    diagnostics: dict[str, Any] | None = None


class Reproduction(Response):
    fit_id: str
    reproduced: bool
    max_weight_difference: float
    objective_difference: Number | None
    versions: dict[str, str]


class Prediction(Response):
    values: list[Number] | None = None
    scale: str | None = None
    mean: list[Number] | None = None
    variance: list[Number] | None = None
    within: list[Number] | None = None
    between: list[Number] | None = None
    quantiles: list[list[Number]] | None = Field(default=None, description="Rows x probabilities")
    interval: list[list[Number]] | None = None
    draws: list[list[Number]] | list[Number] | None = None
    sources: list[str] | None = Field(default=None, description="The model of each draw")
    counts: dict[str, int] | None = None
    warnings: list[Finding] = []
