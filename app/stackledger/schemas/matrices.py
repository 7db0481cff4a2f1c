"""Uploads, and what is public about a stored matrix."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from stackledger.schemas.columns import IdColumn
from stackledger.schemas.common import (
    MAX_NAME_LENGTH,
    Number,
    Reason,
    Recorded,
    RequestBody,
    Response,
    Role,
    Unit,
    examples,
)

Scheme = Literal["holdout", "kfold", "loo", "loso", "psis_loo", "in_sample"]
Missing = Literal["allow"]
Reduce = Literal["psis", "integrate"]
State = Literal["sealed", "opened", "spent"]
UnitState = Literal["sealed", "evaluated", "spent", "undecided"]
# `declared` is a spend's or a correction's word for it; `undecided` is an overlap that may be none.
Evidence = Literal["ids", "row_numbers", "values", "declared", "undecided"]
Label = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH)
]


class ModelInfo(RequestBody):
    description: Reason | None = None
    url: Reason | None = Field(default=None, description="Where the model's artefact is kept")
    sha256: str | None = Field(default=None, pattern="^[0-9a-fA-F]{64}$", description="Of that")
    converged: bool | Annotated[list[bool], Field(max_length=10_000)] | None = Field(
        default=None, description="Its fit, or that of each fold"
    )

    @property
    def by_fold(self) -> list[bool]:
        return [self.converged] if isinstance(self.converged, bool) else self.converged or []


class Supersedes(RequestBody):
    matrix_id: str
    reason: Reason


class Budget(RequestBody):
    budget: int = Field(ge=1, le=1000, description="How many challenges the units may answer")
    wins: int = Field(ge=1, description="After so many wins they answer no more")

    @model_validator(mode="after")
    def _require_room_for_wins(self) -> Self:
        if self.wins > self.budget:
            raise ValueError("wins cannot exceed budget")
        return self


class CohortCorrection(RequestBody):
    model_config = examples({"cohort": "study-102", "reason": "Its subjects are other people"})

    cohort: Label | None
    reason: Reason


class Distinction(RequestBody):
    model_config = examples({"from": ["mat_0123456789abcdef0123"], "reason": "Another trial"})

    others: list[str] = Field(alias="from", min_length=1, max_length=1000)
    reason: Reason


class Overlap(Response):
    matrix_id: str
    name: str | None
    role: Role
    by: list[Evidence]
    n_units: int = Field(description="Rows of this matrix that the other one holds too")


class MatrixContent(Response):
    role: Role
    unit: Unit
    scale: str
    kind: str
    n_rows: int
    n_subjects: int | None
    models: list[str]
    classes: list[str] | None = None
    levels: list[float] | None = None
    missing: Missing | None = None
    reduce: Reduce | None = Field(default=None, description="How draws became these scores")
    model_info: dict[str, ModelInfo] = {}
    ids: list[IdColumn]
    row_numbers: bool = Field(
        default=False, description="The ids are some of a table's row numbers"
    )
    latest_time: str | None = Field(default=None, description="The last target, or else origin")
    n_trained_on: int | None = None
    attributes: list[str]
    has_row_weights: bool
    offsets: list[str]
    cohort: str | None
    aggregate: Literal["sum"] | None
    scheme: Scheme | None
    outcome: str | None
    history: str | None
    sha256: str
    reading: dict[str, Any] = Field(description="How the upload was read")


class MatrixPreview(MatrixContent):
    dry_run: Literal[True] = True


class UnitCounts(Response):
    sealed: int
    evaluated: int
    spent: int


class BudgetLeft(Response):
    budget: int
    wins: int
    budget_left: int
    wins_left: int


class Matrix(MatrixContent, Recorded):
    provenance: dict[str, Any]
    overlaps: list[Overlap] = []
    state: State | None = Field(default=None, description="Null for a stacking matrix")
    units: UnitCounts | None = None
    looks: int | None = Field(default=None, description="Evaluations on any of its units")
    distinct_from: list[str] = Field(default=[], description="Stated to hold other units")
    superseded_by: str | None = None
    challenges: BudgetLeft | None = None
    withdrawn: bool = False
    erased: bool = False


class MatrixUnit(Response):
    row: int = Field(description="From 1")
    id: str | None
    state: UnitState


class MatrixValues(Response):
    scale: str = Field(description="`log_density` where offsets or sums were applied")
    models: list[str]
    classes: list[str] | None = None
    levels: list[float] | None = None
    values: list[list[Number | None]] | list[list[list[Number | None] | None]]
    pareto_k: dict[str, list[Number | None]] | None = None
    monte_carlo_error: dict[str, list[Number | None]] | None = None
    subjects: list[str] | None
    observations: list[str] | None
    cohorts: list[str] | None
    origins: list[str] | None
    targets: list[str] | None
    y: list[float] | list[str] | None
    row_weights: list[float] | None
    attributes: dict[str, list[str]]
