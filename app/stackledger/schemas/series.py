"""Series: forecasts that are issued round after round, and their outcomes."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from stackledger.schemas.common import Finding, Number, Response
from stackledger.schemas.conclusions import Conclusion

SeriesScale = Literal["prediction", "quantiles", "probabilities"]
RoundStatus = Literal["prospective", "replayed"]


class SeriesSettings(Response):
    id: str
    project: str
    name: str
    description: str | None
    scale: SeriesScale
    levels: list[float] | None
    classes: list[str] | None
    cohort: str | None
    method: str
    loss: str
    options: dict[str, Any] = Field(description="Those of the method and the loss")
    actor: str
    created_at: datetime
    seq: int


class SeriesRound(Response):
    """Where a fit stands in its series."""

    name: str
    origin: str
    status: RoundStatus
    n_learnt: int = Field(description="The rows of earlier rounds that the weights rest on")
    latest_time: str | None = Field(description="The last target among those")


class RoundBrief(Response):
    origin: str
    fit_id: str
    status: RoundStatus = Field(description="`prospective` if it came before any of its outcomes")
    n_rows: int


class Round(RoundBrief):
    series: str
    seq: int = Field(description="The ledger entry that recorded it")
    weights: dict[str, float] = Field(description="In each row, renormalised over those present")
    values: list[float] | list[list[float]] = Field(description="The combined forecast, by row")
    targets: list[str]
    subjects: list[str] | None
    n_learnt: int = Field(description="The rows of earlier rounds that the weights rest on")
    replaces: str | None = Field(description="The fit of the round that this one corrects")
    warnings: list[Finding]


class Release(Response):
    """Outcomes that were sent together."""

    series: str
    as_of: str
    seq: int
    n_rows: int
    n_new: int = Field(description="Not known before, as of this time")
    n_revised: int
    n_unmatched: int = Field(description="Those that no round forecasts so far. They are kept")
    unmatched: list[str] = Field(description="The first few")
    warnings: list[Finding]


class Outcomes(Response):
    """The latest value of each outcome."""

    targets: list[str]
    subjects: list[str] | None
    y: list[float] | list[str]
    as_of: list[str]
    releases: list[str] = Field(description="Every `as_of` that was sent")


class RoundScore(RoundBrief):
    n_scored: int
    mean_score: Number | None
    baselines: dict[str, Number] = Field(description="The mean scores of `mean` and `median`")


class Rival(Response):
    """On the scored rows that it has a forecast for."""

    kind: Literal["mean", "median", "model"]
    model: str | None
    n_rows: int
    mean_score: Number
    difference: Number | None = Field(description="The series' mean score minus the rival's")
    standard_error: float | None = Field(description="It allows for dependence between rounds")
    interval: tuple[float, float] | None = Field(description="95%")
    conclusion: Conclusion


class Track(Response):
    """The scored rounds of one status. Lower scores are better."""

    n_rounds: int
    n_rows: int
    mean_score: Number
    comparisons: list[Rival]


class Series(SeriesSettings):
    mean_score: Number | None = Field(description="By row, over the rounds of `basis`")
    basis: RoundStatus | None = Field(description="`prospective`, once such a round is scored")
    prospective: Track | None
    replayed: Track | None
    rounds: list[RoundScore]
