"""Fits: the request, the stored result, and its use on new data."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, FiniteFloat

from stackledger.schemas.common import (
    Described,
    Finding,
    Kind,
    LabelColumn,
    Name,
    Number,
    NumberInput,
    Reason,
    Recorded,
    RequestBody,
    Response,
    Rows,
    Scale,
    Seed,
    Unit,
    examples,
)


class Spend(RequestBody):
    test_sets: list[str] = Field(min_length=1, max_length=1000)
    reason: Reason


class FitOptions(RequestBody):
    method: str | None = Field(
        default=None,
        description="`stacking` (default), `equal`, `best`, `fixed`, `pseudo_bma`, "
        "`pseudo_bma_plus` or `bma`",
    )
    loss: str | None = Field(
        default=None, description="`squared` (default), `absolute`, `pinball`, `poisson`, `gamma`"
    )
    constraint: str | None = Field(
        default=None, description="`simplex` (default), `nonnegative`, `sum_to` or `none`"
    )
    total: FiniteFloat | None = None
    intercept: bool | None = None
    ridge: FiniteFloat | None = None
    quantile: FiniteFloat | None = None
    prior: FiniteFloat | None = Field(default=None, description="Dirichlet alpha, at least 1")
    by: str | None = Field(default=None, description="An attribute: weights for each level")
    shrinkage: NumberInput | None = Field(default=None, description="Default: cross-validated")
    seed: Seed | None = None
    replicates: int | None = None
    weights: dict[Name, FiniteFloat] | None = None
    log_marginal_likelihoods: dict[Name, NumberInput] | None = None
    model_priors: dict[Name, FiniteFloat] | None = None


class Target(RequestBody):
    """What declared weights are for. A fit on a matrix takes all of this from the matrix."""

    project: str | None = None
    unit: Unit | None = None
    scale: Scale | None = None
    outcome: Reason | None = None
    history: Reason | None = None


class FitRequest(Described, Target, FitOptions):
    model_config = examples(
        {"method": "fixed", "weights": {"A": 0.4, "B": 0.6}, "unit": "subject", "scale": "density"},
        {"matrix_id": "mat_0123456789abcdef0123"},
    )

    matrix_id: str | None = Field(default=None, description="Only `fixed` and `bma` may omit it")
    models: list[Name] | None = Field(default=None, description="A subset of the matrix's models")
    spend: Spend | None = None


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


class FitSummary(Recorded):
    matrix_id: str | None
    method: str
    declared: bool = Field(description="The caller gave the weights; they were not fitted")
    unit: Unit
    scale: Scale
    kind: Kind
    outcome: str | None
    history: str | None
    n_rows: int | None
    models: list[str]
    weights: dict[str, float]
    intercept: float | None
    group_weights: dict[str, dict[str, float]] | None
    shrinkage: Number | None
    objective: Number | None = Field(description="On the stacking set, so in-sample")
    certificate: Certificate | None
    best_model: str | None
    warnings: list[Finding]
    spend: SpentTestSets | None
    provenance: FitProvenance


class Fit(FitSummary):
    diagnostics: dict[str, Any] | None = None


class Reproduction(Response):
    fit_id: str
    reproduced: bool
    max_weight_difference: float
    objective_difference: Number | None
    versions: dict[str, str]


Probability = Annotated[float, Field(gt=0, lt=1)]


class PredictionRequest(RequestBody):
    """Give `values`, or `means` with `variances`, or `draws`."""

    model_config = examples(
        {"models": ["A", "B"], "values": [[0.7, 0.3]]},
        {"models": ["A", "B"], "means": [[1, 3]], "variances": [[1, 4]], "interval": 0.9},
        {"draws": {"A": [[1, 2], [2, 3]], "B": [[5, 6], [6, 7]]}, "count": 2},
    )

    models: list[str] | None = Field(default=None, description="Names the columns")
    values: Rows | None = None
    scale: Scale | None = Field(default=None, description="Of `values`, if not the fit's own")
    means: Rows | None = None
    variances: Rows | None = None
    draws: dict[str, Rows | None] | None = Field(default=None, description="Draws x points")
    count: int | None = Field(default=None, ge=1, description="How many draws to return")
    seed: Seed | None = None
    quantiles: list[Probability] | None = Field(default=None, max_length=100)
    interval: Probability | None = Field(default=None, description="A central level, such as 0.9")
    groups: LabelColumn | None = Field(default=None, description="Each row's level; one for draws")


class Prediction(Response):
    values: list[Number] | None = None
    scale: Scale | None = None
    mean: list[Number] | None = None
    variance: list[Number] | None = None
    within: list[Number] | None = None
    between: list[Number] | None = None
    quantiles: list[list[Number]] | None = Field(default=None, description="Rows x probabilities")
    interval: list[list[Number]] | None = None
    draws: list[list[Number]] | list[Number] | None = None
    sources: list[str] | None = Field(default=None, description="The model of each draw")
    counts: dict[str, int] | None = None
