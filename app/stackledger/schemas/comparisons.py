"""Two fits side by side."""

from typing import Any

from pydantic import Field

from stackledger.schemas.common import Number, Response
from stackledger.schemas.fits import FitSummary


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
    group_weights: dict[str, dict[str, WeightChange]] = Field(
        default={}, description="By `attribute=level`. A fit without that level counts as pooled"
    )
    max_weight_difference: float | None = Field(
        description="Over every level too. Null if a fit has no weights"
    )
    intercept_difference: float | None = Field(default=None, description="Null if neither has one")
    options: dict[str, Change] = Field(description="Only those that differ")
    same_data: bool
    data: dict[str, Change] = Field(description="Only what differs")
    objective_difference: Number | None = Field(description="Where the objectives are comparable")
