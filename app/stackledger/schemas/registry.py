"""The weight registry."""

from datetime import datetime
from typing import Literal

from pydantic import Field, field_validator

from stackledger.schemas.common import (
    Finding,
    Number,
    Reason,
    RequestBody,
    Response,
    Unit,
    examples,
)
from stackledger.schemas.conclusions import Conclusion
from stackledger.schemas.evaluations import EvaluationBrief
from stackledger.schemas.fits import FitProvenance, Weighting
from stackledger.schemas.series import SeriesRound

MAX_VERSION = 2**31 - 1
# They explain the weights, and cast no doubt on the forecast. Any other finding is serious.
HARMLESS_FINDINGS = frozenset(
    ("not-unique", "near-equivalent-weights", "single-model", "redundant-model")
)


class VersionRequest(RequestBody):
    model_config = examples({"fit_id": "fit_0123456789abcdef0123", "description": "First release"})

    fit_id: str
    description: str | None = None


class AliasRequest(RequestBody):
    model_config = examples({"version": 1, "reason": "Won its test"})

    version: int = Field(ge=1, le=MAX_VERSION)
    expected_version: int | None = Field(
        default=None, ge=0, description="Where the alias must be now; 0 if it must not exist"
    )
    reason: Reason | None = None


class EntryChange(RequestBody):
    model_config = examples({"description": "Weights for the dosing model"})

    description: str | None = None
    archived: bool | None = None
    reason: Reason | None = None


class Standing(Response):
    status: Literal["not_evaluated", "evaluated", "fitted_on_spent_test_set", "series_round"]
    conclusion: Conclusion | None = Field(
        default=None, description="Beside both the best model and equal weights"
    )
    look: int | None = Field(default=None, description="The highest among `test_sets`")
    total_looks: int | None = None
    score: Number | None = Field(default=None, description="Over `test_sets`, each unit once")
    mean_score: Number | None = None
    n_rows: int | None = None
    test_sets: list[str] = Field(default=[], description="Those whose evaluations count")
    spent_test_sets: list[str] = Field(description="Test sets whose units the fit used")
    summary: str


class Version(Weighting):
    project: str
    name: str
    version: int
    fit_id: str
    description: str | None
    aliases: list[str]
    actor: str
    created_at: datetime
    method: str
    unit: Unit
    scale: str
    series: SeriesRound | None = None
    provenance: FitProvenance
    standing: Standing
    evaluations: list[EvaluationBrief]
    warnings: list[Finding] = Field(default=[], description="The fit's serious findings")

    @field_validator("warnings")
    @classmethod
    def _keep_the_serious(cls, findings: list[Finding]) -> list[Finding]:
        return [finding for finding in findings if finding.code not in HARMLESS_FINDINGS]


class RegistryEntry(Response):
    project: str
    name: str
    description: str | None
    archived: bool
    latest_version: int
    aliases: dict[str, int]
    created_at: datetime


class AliasMove(Response):
    alias: str
    version: int | None = Field(description="Null where the alias was removed")
    previous_version: int | None
    actor: str
    reason: str | None
    created_at: datetime
    seq: int
