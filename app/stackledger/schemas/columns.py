"""The columns that a matrix may have beside its cells. Each is declared here, once."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

IdColumn = Literal["subjects", "observations", "cohorts", "origins", "targets"]


PART_MARK = ":"
"""In a file, a column for one class of a model is called `model:class`."""


class ColumnRole(NamedTuple):
    name: str
    description: str
    file_option: str | None
    """The option that names it among a file's columns; None if only the service makes it."""


# Their order is that of the stored blobs, so a new one goes last among the ids or the numbers.
ROLES = (
    ColumnRole("subjects", "Each row's subject", "subject_column"),
    ColumnRole("observations", "An id for each row", "observation_column"),
    ColumnRole("cohorts", "Each row's study", "cohort_column"),
    ColumnRole("origins", "When each forecast was made", "origin_column"),
    ColumnRole("targets", "The time of each outcome", "target_column"),
    ColumnRole("y", "The outcomes: numbers, or the names of classes", "y_column"),
    ColumnRole("row_weights", "A weight for each row", "weight_column"),
    ColumnRole("record_counts", "The records in each row", None),
)
DOUBTS = ("pareto_k", "monte_carlo_error")
"""Each has a column for every model, where the service reduced draws to scores."""
ID_COLUMNS: tuple[IdColumn, ...] = get_args(IdColumn)
NUMBER_COLUMNS = tuple(role.name for role in ROLES if role.name not in ID_COLUMNS)
FILE_OPTIONS = {role.name: role.file_option for role in ROLES if role.file_option}


def split_column(column: str, classes: Sequence[str]) -> tuple[str, str | None]:
    """Into a model and a class: at the last colon, unless one of `classes` holds one itself."""
    for part in sorted(classes, key=len, reverse=True):
        if column.endswith(PART_MARK + part):
            return column.removesuffix(PART_MARK + part), part
    model, mark, part = column.rpartition(PART_MARK)
    return (model.strip(), part.strip()) if mark else (column, None)
