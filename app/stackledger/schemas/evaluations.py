"""Scoring fits on a test set: evaluations, and challenges, which reveal only who won."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from stackledger.schemas.common import (
    Check,
    Described,
    Finding,
    Number,
    Reasoned,
    Recorded,
    Response,
    Statement,
    Unit,
    examples,
)
from stackledger.schemas.conclusions import Conclusion
from stackledger.schemas.ledger import Head

Status = Literal["primary", "later_look", "exploratory", "superseded", "discredited"]

_FIT, _MATRIX = "fit_0123456789abcdef0123", "mat_0123456789abcdef0123"


class ScoringRequest(Described):
    fit_id: str
    exclude_touched: bool = Field(default=False, description="Leave out units that a rule bars")
    confirm: Reasoned | None = Field(default=None, description="Go on with an implausible set")


class EvaluationRequest(ScoringRequest):
    model_config = examples({"fit_id": _FIT, "matrix_id": _MATRIX})

    matrix_id: str | None = None
    matrix_ids: list[str] | None = Field(
        default=None, min_length=1, max_length=1000, description="Batches, to score together"
    )
    against_fits: list[str] = Field(default=[], max_length=100, description="Each is a look")
    exploratory: Reasoned | None = Field(
        default=None, description="Score what changed after a look. It counts toward no standing"
    )

    @model_validator(mode="after")
    def _require_one_choice(self) -> Self:
        if (self.matrix_id is None) == (self.matrix_ids is None):
            raise ValueError("give either `matrix_id` or `matrix_ids`")
        return self


class ChallengeRequest(ScoringRequest):
    model_config = examples(
        {"fit_id": _FIT, "against_fit_id": "fit_3210fedcba9876543210", "matrix_id": _MATRIX}
    )

    against_fit_id: str
    matrix_id: str


class Difference(Response):
    difference: Number | None = Field(description="The stack minus its rival")
    standard_error: Number | None
    interval: list[Number] | None = Field(description="95% t interval")


class Comparison(Difference):
    against: str
    kind: Literal["model", "equal", "best", "median", "pooled", "fit"]
    capped: Difference | None = Field(
        default=None, description="Where the rival rules out rows: with each zero as 1e-15"
    )
    metrics: dict[str, Difference] | None = Field(default=None, description="For probabilities")
    n_rows: int | None = Field(default=None, description="Those that a model with gaps forecast")


class Coverage(Response):
    level: float = Field(description="Of a central interval")
    coverage: float
    interval: list[float] | None = Field(description="95%, for the coverage")
    width: Number


class PitBin(Response):
    low: float
    high: float
    share: float = Field(description="`high` minus `low`, if the forecast is calibrated")


class Calibration(Response):
    coverage: list[Coverage]
    pit: list[PitBin]


class ReliabilityBin(Response):
    low: float
    high: float
    n_rows: int
    forecast: float = Field(description="The mean probability of the rows from `low` to `high`")
    observed: float = Field(description="How often it came true")


class BatchScore(Response):
    matrix_id: str
    n_rows: int = Field(description="Without those that an older batch holds too")
    score: Number
    weight: float | None = Field(default=None, description="The sum of its rows' weights")


class Result(Response):
    id: str
    matrix_id: str = Field(description="The oldest, where there are several")
    score: Number = Field(description="The sum over the rows")
    mean_score: Number | None = Field(default=None, description="Per row, or per unit of weight")
    n_rows: int
    conclusion: Conclusion | None = Field(
        default=None, description="Beside both the best model and equal weights"
    )
    verdict: str


class EvaluationBrief(Result):
    status: Status
    look: int = Field(description="1 is the primary result on these units")
    looks_since: int = Field(description="Later looks at these units")


class Scored(Recorded):
    """What an evaluation and a challenge both say of how they came about."""

    fit_id: str
    n_excluded: int
    checks: list[Check] = Field(description="How the test set could be held against the fit's data")
    confirm: Statement | None = None
    warnings: list[Finding]
    provenance: dict[str, Any]


class EvaluationRecord(Result, Scored):
    """As it is stored. What later events can change is computed when it is read."""

    method: str
    unit: Unit
    better: Literal["higher", "lower"]
    n_units: int = Field(description="Independent units: subjects, where rows have them")
    impossible_rows: int
    model_scores: dict[str, Number]
    metrics: dict[str, Number | None] | None
    reliability: list[ReliabilityBin] | None = Field(
        default=None, description="Of the second of two classes, or else of each row's likeliest"
    )
    calibration: Calibration | None = Field(default=None, description="Of whole distributions")
    missing: dict[str, int] | None = Field(default=None, description="Rows, by model")
    best_model: str | None
    comparisons: list[Comparison]
    batches: list[BatchScore]
    shared_subjects: int | None = Field(description="With the stacking set; null without ids")
    challenges_before: int = Field(default=0, description="Answers that these units had given")
    exploratory: Statement | None = None


class Evaluation(EvaluationBrief, EvaluationRecord):
    matrix_ids: list[str]
    ledger_head: Head | None = Field(default=None, description="The chain as it was recorded")


class ChallengeRecord(Scored):
    against_fit_id: str
    matrix_id: str
    won: bool


class Challenge(ChallengeRecord):
    budget_left: int = Field(description="Answers that these units can still give, as of now")
    wins_left: int
