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
from stackledger.schemas.matrices import Missing, ModelInfo
from stackledger.schemas.series import SeriesRound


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


class WeightCurve(Response):
    """Each model's weight `at` a covariate's values, with other covariates at their average."""

    numeric: bool
    at: list[float | str | None]
    weights: dict[str, list[float]]


class Weighting(Response):
    weights: dict[str, float] = Field(description="Pooled, where they vary by row")
    why_no_weights: str | None = Field(default=None, description="Set where `weights` is empty")
    intercept: float | None = None
    group_weights: dict[str, dict[str, float]] | None = None
    group_intercepts: dict[str, float] | None = None
    weight_curves: dict[str, WeightCurve] | None = Field(default=None, description="By covariate")
    classes: list[str] | None = None
    levels: list[float] | None = None
    missing: Missing | None = Field(
        default=None, description="It was fitted with missing forecasts"
    )
    model_info: dict[str, ModelInfo] = {}

    def weights_by_level(self, by: str | None) -> dict[str, dict[str, float]]:
        """Each vector that is not the pooled one, by where it holds: `attribute=level`."""
        found = {f"{by}={level}": vector for level, vector in (self.group_weights or {}).items()}
        for name, curve in (self.weight_curves or {}).items():
            for at, place in enumerate(curve.at):
                label = f"{place:.6g}" if isinstance(place, float) else place or "missing"
                found[f"{name}={label}"] = {m: line[at] for m, line in curve.weights.items()}
        return found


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
    in_time: bool = Field(default=False, description="Its rows have times, which its folds follow")
    shrinkage: Number | None = None
    combiner: dict[str, Any] | None = Field(default=None, description="Its type and other fields")
    selection: dict[str, Any] | None = Field(default=None, description="What `auto` tried")
    objective: Number | None = Field(description="On the stacking set, so in-sample")
    certificate: Certificate | None
    best_model: str | None
    warnings: list[Finding]
    spend: SpentTestSets | None
    confirm: Statement | None = Field(default=None, description="Why its scale is right after all")
    series: SeriesRound | None = Field(default=None, description="Set for the fit of a round")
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


class ShapleyValues(Response):
    """With `base`, a row's add up to its forecast on this `scale`."""

    scale: str
    base: list[Number] | list[list[Number]]
    values: list[list[Number]] | list[list[list[Number]]] = Field(description="As those sent")
    overall: dict[str, Number] = Field(description="Each model's mean absolute contribution")
    exact: bool = Field(description="Else they come from a sample of the models' orders")


class Prediction(Response):
    values: list[Number] | list[list[Number]] | None = None
    scale: str | None = None
    classes: list[str] | None = None
    levels: list[float] | None = None
    weights: dict[str, float] | None = Field(default=None, description="After `log_densities`")
    probability: list[float] | None = Field(default=None, description="Of `range`")
    contributions: ShapleyValues | None = None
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
    version: int | None = Field(default=None, description="If it was asked of the registry")
