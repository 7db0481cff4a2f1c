"""What callers send to a series."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, SkipValidation, WithJsonSchema

from stackledger.schemas.common import Cells, Described, LabelColumn, RequestBody, Slug, examples
from stackledger.schemas.matrices import Label
from stackledger.schemas.series import SeriesScale
from stackledger.stacking import CELL_TYPES, SCORING_RULES
from stackledger.stacking.options import Option, options_in, request_model
from stackledger.stacking.series import LEARNERS

Time = Annotated[SkipValidation[Any], WithJsonSchema({"type": ["string", "number"]})]

_KINDS = {CELL_TYPES[scale].kind for scale in get_args(SeriesScale)}
_RULES = [rule for rule in SCORING_RULES if rule.kind in _KINDS]
SERIES_OPTIONS = {
    "method": Option(Literal[tuple(each.name for each in LEARNERS)], "How weights are learnt."),
    "loss": Option(Literal[tuple(rule.name for rule in _RULES)], "How forecasts are scored."),
    **options_in([*_RULES, *LEARNERS]),
}


class SeriesRequest(request_model("SeriesOptions", SERIES_OPTIONS)):  # type: ignore[misc]
    model_config = examples({"name": "load", "scale": "prediction"})

    name: Slug
    project: str | None = Field(default=None, description="The token's project, or `default`")
    description: str | None = None
    scale: SeriesScale
    levels: list[float] | None = Field(
        default=None, max_length=1000, description="With scale=quantiles: ascending"
    )
    classes: LabelColumn | None = Field(default=None, description="With scale=probabilities")
    cohort: Label | None = Field(default=None, description="The study that the ids belong to")


class _Rows(RequestBody):
    targets: LabelColumn = Field(description="The time that each row is for")
    subjects: LabelColumn | None = Field(default=None, description="Its place or item")


class RoundRequest(_Rows, Described):
    model_config = examples(
        {
            "origin": "2026-01-05",
            "models": ["A", "B"],
            "values": [[10.5, 12.0], [11.0, None]],
            "targets": ["2026-01-06", "2026-01-07"],
        }
    )

    origin: Time = Field(description="When the forecasts were made: a date, a time or a number")
    models: list[str]
    values: Cells = Field(description="Rows x models, x levels or classes. A null cell is missing")


class OutcomesRequest(_Rows):
    model_config = examples({"as_of": "2026-01-06", "targets": ["2026-01-06"], "y": [11.2]})

    as_of: Time = Field(description="When these values became known")
    y: LabelColumn
