"""What a caller sends to make a fit, or to apply one."""

from typing import Annotated, Literal

from pydantic import Field

from stackledger.schemas.common import (
    Cells,
    Column,
    Described,
    LabelColumn,
    Name,
    Reason,
    Reasoned,
    RequestBody,
    Rows,
    Seed,
    Unit,
    examples,
)
from stackledger.schemas.fits import Spend
from stackledger.schemas.matrices import Missing
from stackledger.stacking import Options
from stackledger.stacking.cell_types import Scale


class Target(RequestBody):
    """What declared weights are for. A fit on a matrix takes all of this from the matrix."""

    project: str | None = None
    unit: Unit | None = None
    scale: Scale | None = None
    outcome: Reason | None = None
    history: Reason | None = None


class FitRequest(Described, Target, Options):  # type: ignore[misc]
    model_config = examples(
        {"method": "fixed", "weights": {"A": 0.4, "B": 0.6}, "unit": "subject", "scale": "density"},
        {"matrix_id": "mat_0123456789abcdef0123"},
    )

    matrix_id: str | None = Field(default=None, description="Only `fixed` and `bma` may omit it")
    models: list[Name] | None = Field(default=None, description="A subset of the matrix's models")
    spend: Spend | None = None
    confirm: Reasoned | None = Field(default=None, description="Go on with an implausible scale")


Probability = Annotated[float, Field(gt=0, lt=1)]


class PredictionRequest(RequestBody):
    """Give `values`, or `means` with `variances`, or `draws`."""

    model_config = examples(
        {"models": ["A", "B"], "values": [[0.7, 0.3]], "scale": "density"},
        {"models": ["A", "B"], "means": [[1, 3]], "variances": [[1, 4]], "interval": 0.9},
        {"draws": {"A": [[1, 2], [2, 3]], "B": [[5, 6], [6, 7]]}, "count": 2},
    )

    models: list[str] | None = Field(default=None, description="Names the columns")
    values: Cells | None = None
    classes: LabelColumn | None = Field(default=None, description="Of a cell, if not as the fit's")
    levels: list[float] | None = Field(default=None, description="Of a cell, if not as the fit's")
    missing: Missing | None = Field(default=None, description="A null cell is a missing forecast")
    log_densities: dict[str, Column | float | Literal["-Infinity"]] | None = Field(
        default=None, description="By model, of one subject's measurements. They update the weights"
    )
    range: list[float | None] | None = Field(
        default=None, min_length=2, max_length=2, description="Its probability; null is no end"
    )
    explain: bool | None = Field(default=None, description="Add each model's contribution")
    scale: Scale | None = Field(default=None, description="Of `values`, if not the fit's own")
    means: Rows | None = None
    variances: Rows | None = None
    draws: dict[str, Rows | None] | None = Field(default=None, description="Draws x points")
    count: int | None = Field(
        default=None, ge=0, description="How many draws to return; 0 for none"
    )
    seed: Seed | None = None
    quantiles: list[Probability] | None = Field(default=None, max_length=100)
    interval: Probability | None = Field(default=None, description="A central level, such as 0.9")
    groups: LabelColumn | None = Field(default=None, description="Each row's level; one for draws")
    attributes: dict[Name, LabelColumn] | None = Field(default=None, description="For covariates")
    confirm: Reasoned | None = Field(default=None, description="Go on with an implausible scale")
