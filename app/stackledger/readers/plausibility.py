"""Doubts the role that a column was given by guess, since a fit would not notice a wrong one."""

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.notation import MISSING, NUMBER_LIKE
from stackledger.readers.strangers import are_draws, find_stranger
from stackledger.readers.wording import quoted
from stackledger.schemas.column_names import suggests_covariate, suggests_model, suggests_no_model
from stackledger.stacking.arrays import Floats

_FIRST_ROWS = 256
_CHANCE = 0.02
_ROWS_TO_TRUST_COUNTING = 6
# A dash, or a spreadsheet's error such as #NAME?, which is what Excel makes of -Inf.
_FAILURE = r"^(-+|#\S+[!?]|#+)$"
_WRAPPED_FRACTION = r"^(np\.float\d+)?\D*\d+[.,\x{ff0e}]\d+([eEdD][-+]?\d+)?\D*$"
_NEGATIVE_OR_PRECISE = r"(^|[(\[])[-\x{2212}\x{ff0d}]\d|[.,\x{ff0e}]\d{3}"


def are_labels(cells: pl.Series) -> bool:
    """False if any is a number, none has a value, or all are such as tensor(-1.5) or -1.5 nats."""
    absent = cells.str.to_lowercase().is_in(MISSING - {"none"}) | cells.str.contains(_FAILURE)
    wrapped = (absent | cells.str.contains(_WRAPPED_FRACTION)).all()
    return not (
        cells.str.contains(NUMBER_LIKE).any()
        or absent.all()
        or (wrapped and cells.str.contains(_NEGATIVE_OR_PRECISE).any())
    )


def refuse_by_name(file: str, name: str) -> None:
    if suggests_no_model(name):
        raise _not_a_model(file, name, "its name is not that of a model")


def refuse_by_values(
    file: str, names: list[str], values: Floats, y: Floats | None, scale: str
) -> None:
    head = values[:_FIRST_ROWS]
    for name, cells in zip(names, head.T, strict=True):
        if suggests_covariate(name) and not _are_negative_scores(cells, scale):
            raise _not_a_model(file, name, "its name is that of a covariate")
    whole_cells = head == np.floor(head)
    whole = whole_cells.all(axis=0)
    for column in np.flatnonzero(whole):
        whole[column] = np.array_equal(values[:, column], np.floor(values[:, column]))
    fractional = [name for name, is_whole in zip(names, whole, strict=True) if not is_whole]
    # In a small typed example, a column can be whole by chance.
    by_chance = not fractional or whole_cells[:, ~whole].mean() ** len(values) > _CHANCE
    for column in np.flatnonzero(whole):
        name, cells = names[column], values[:, column]
        if not np.isfinite(cells).all() or suggests_model(name, fractional or _others(names, name)):
            continue
        if len(cells) >= _ROWS_TO_TRUST_COUNTING and (np.diff(cells) == 1).all():
            raise _not_a_model(file, name, "it counts the rows")
        if not by_chance and not _are_negative_scores(cells, scale):
            raise _not_a_model(file, name, "it holds whole numbers beside fractional scores")
    if stranger := find_stranger(names, values, y, scale):
        raise _not_a_model(file, *stranger)
    if scale == "log_density" and are_draws(names, values):
        raise InvalidInputError(
            f"{file} seems to have a row for each posterior draw, and a column for each "
            "observation. Name the columns log_lik.1, log_lik.2 and so on, and set `scale` to "
            "log_likelihood_draws; or, if they are models, list them in `models`.",
            file=file,
        )


def refuse_model_called_y(file: str, y: Floats, scale: str) -> None:
    """Scores need no outcomes, so a column of that name may hold scores too."""
    are_probabilities = scale == "density" and 0 <= y.min() <= y.max() <= 1
    if (are_probabilities or _are_negative_scores(y, scale)) and (y != np.floor(y)).any():
        raise InvalidInputError(
            f"Column 'y' of {file} may be the outcomes, or a model's scores. Name it in "
            "`y_column`, or list the models in `models`.",
            file=file,
            column="y",
        )


def _are_negative_scores(cells: Floats, scale: str) -> bool:
    """Labels, counts and ages are not negative; a model may be named after its covariate."""
    return scale == "log_density" and bool(cells.max() <= 0 > cells.min())


def _others(names: list[str], name: str) -> list[str]:
    return [other for other in names if other != name]


def _not_a_model(file: str, name: str, reason: str) -> InvalidInputError:
    return InvalidInputError(
        f"Column {quoted(name)} of {file} does not look like a model: {reason}. Name it in "
        "`ignore`, `attributes`, `subject_column`, `observation_column`, `y_column` or "
        "`weight_column`; or, if it is a model, list the models in `models`.",
        file=file,
        column=name,
    )
