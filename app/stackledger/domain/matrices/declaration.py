"""What an upload says about itself."""

from typing import Any, Literal

from pydantic import Field, create_model

from stackledger.schemas.columns import ID_COLUMNS, ROLES
from stackledger.schemas.common import (
    Cells,
    Column,
    Described,
    LabelColumn,
    Name,
    Reason,
    Role,
    Unit,
    examples,
)
from stackledger.schemas.matrices import Budget, Label, Scheme, Supersedes
from stackledger.stacking.cell_types import Scale


class Declaration(Described):
    project: str | None = Field(default=None, description="The token's project, or `default`")
    role: Role
    unit: Unit = Field(description="What one prediction is for")
    scale: Scale
    classes: LabelColumn = Field(
        default=[], description="With scale=probabilities: the class of each number in a cell"
    )
    cohort: Label | None = Field(default=None, description="The study that the ids belong to")
    aggregate: Literal["sum"] | None = Field(default=None, description="Sum rows by subject")
    scheme: Scheme | None = Field(default=None, description="How the rows were held out")
    outcome: Reason | None = Field(default=None, description="What was scored, with units")
    history: Reason | None = Field(default=None, description="What predictions were given")
    supersedes: Supersedes | None = Field(
        default=None, description="The test set that this one corrects. For admins"
    )
    challenges: Budget | None = Field(default=None, description="Lets a test set answer them")
    dry_run: bool = Field(default=False, description="Report how it is read, and store nothing")


_COLUMNS: dict[str, Any] = {
    role.name: (
        (LabelColumn if role.name in (*ID_COLUMNS, "y") else Column) | None,
        Field(default=None, description=role.description),
    )
    for role in ROLES
    if role.file_option
}
_WithColumns: Any = create_model("WithColumns", __base__=Declaration, **_COLUMNS)


class MatrixUpload(_WithColumns):
    model_config = examples(
        {
            "role": "stacking",
            "unit": "subject",
            "scale": "log_density",
            "models": ["A", "B"],
            "values": [[-0.2, -1.6], [-1.6, -0.2]],
            "subjects": ["s1", "s2"],
        }
    )

    models: list[str]
    values: Cells = Field(description="Rows x models, or rows x models x classes")
    trained_on: LabelColumn | None = Field(default=None, description="The models' training ids")
    attributes: dict[Name, LabelColumn] = Field(
        default={}, description="Labels or numbers, such as a site or an age"
    )
    offsets: dict[str, Column] = Field(default={}, description="Added to a model's log density")
