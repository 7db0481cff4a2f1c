"""What an upload says about itself."""

from typing import TYPE_CHECKING, Any, Literal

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
from stackledger.schemas.matrices import (
    Budget,
    Label,
    Missing,
    ModelInfo,
    Reduce,
    Scheme,
    Supersedes,
)
from stackledger.stacking.cell_types import CELL_TYPES

LIKELIHOOD_DRAWS = "log_likelihood_draws"
if TYPE_CHECKING:
    UploadScale = str
else:
    UploadScale = Literal[(*CELL_TYPES, LIKELIHOOD_DRAWS)]


class Declaration(Described):
    project: str | None = Field(default=None, description="The token's project, or `default`")
    role: Role
    unit: Unit = Field(description="What one prediction is for")
    scale: UploadScale
    classes: LabelColumn = Field(
        default=[], description="With scale=probabilities: the class of each number in a cell"
    )
    levels: list[float] = Field(default=[], max_length=1000, description="With scale=quantiles")
    reduce: Reduce | None = Field(default=None, description="With scale=log_likelihood_draws")
    missing: Missing | None = Field(default=None, description="A null cell is a missing forecast")
    model_info: dict[Name, ModelInfo] = Field(default={}, description="By model")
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

    @property
    def sent_scale(self) -> str:
        """That of the cell type as which the cells are read."""
        return "draws" if self.scale == LIKELIHOOD_DRAWS else self.scale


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
    values: Cells = Field(description="Rows x models, or rows x models x the numbers of a cell")
    trained_on: LabelColumn | None = Field(default=None, description="The models' training ids")
    attributes: dict[Name, LabelColumn] = Field(
        default={}, description="Labels or numbers, such as a site or an age"
    )
    offsets: dict[str, Column] = Field(default={}, description="Added to a model's log density")
