"""Views that gather several records: comparisons, lineage and exports."""

from datetime import datetime
from typing import Any

from pydantic import Field

from stackledger.schemas.analyses import Analysis
from stackledger.schemas.common import Number, Response
from stackledger.schemas.evaluations import Evaluation
from stackledger.schemas.fits import Fit, FitSummary
from stackledger.schemas.ledger import Entry, Head
from stackledger.schemas.matrices import Matrix
from stackledger.schemas.registry import Standing


class WeightChange(Response):
    first: float | None
    second: float | None
    difference: float = Field(description="Second minus first; an absent model counts as 0")


class Change(Response):
    first: Any
    second: Any


class FitComparison(Response):
    first: FitSummary
    second: FitSummary
    weights: dict[str, WeightChange]
    max_weight_difference: float
    options: dict[str, Change] = Field(description="Only those that differ")
    same_data: bool
    data: dict[str, Change] = Field(description="Only what differs")
    objective_difference: Number | None = Field(description="Where the objectives are comparable")


class Registration(Response):
    name: str
    version: int
    aliases: list[str]


class Lineage(Response):
    fit_id: str
    matrix: Matrix | None
    standing: Standing
    test_sets: list[Matrix] = Field(description="Those it was evaluated on, or spent")
    evaluations: list[Evaluation]
    analyses: list[Analysis]
    registry: list[Registration]


class FitExport(Lineage):
    format: str = "stackledger-fit/1"
    exported_at: datetime
    fit: Fit
    ledger: list[Entry]
    ledger_head: Head
