"""What makes an upload unusable. Each message names the place and the remedy."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from stackledger.domain.matrices.content import Content
from stackledger.domain.matrices.drafts import Draft
from stackledger.domain.matrices.label_checks import check_labels
from stackledger.domain.matrices.scales import Floats
from stackledger.errors import InvalidInputError
from stackledger.schemas.common import MAX_NAME_LENGTH, Scale
from stackledger.schemas.matrices import Declaration
from stackledger.settings import Settings

Locate = Callable[[int], str]

# Squares of these, summed over any admitted number of rows, stay finite.
_MAX_MAGNITUDE = 1e100
_BOUNDS: dict[Scale, tuple[float, float, str]] = {
    "log_density": (-_MAX_MAGNITUDE, _MAX_MAGNITUDE, "A log density is -inf, or within 1e100."),
    "density": (
        0.0,
        sys.float_info.max,
        "A density is finite and not negative. If these are logs, declare scale=log_density.",
    ),
    "minus_two_log": (-_MAX_MAGNITUDE, _MAX_MAGNITUDE, "-2 log density is +inf, or within 1e100."),
    "prediction": (-_MAX_MAGNITUDE, _MAX_MAGNITUDE, "A prediction is finite, and within 1e100."),
}
_IMPOSSIBLE: dict[Scale, float] = {
    "log_density": -math.inf,
    "density": 0.0,
    "minus_two_log": math.inf,
}


def check_declaration(declaration: Declaration) -> None:
    if declaration.scheme == "in_sample":
        raise InvalidInputError(
            "scheme=in_sample is refused: in-sample scores reward the model that overfits most. "
            "Score each unit with models that were not fitted on it (holdout, kfold, loo, loso)."
        )
    if declaration.aggregate and declaration.scale == "prediction":
        raise InvalidInputError("aggregate=sum adds log densities; it is not for predictions.")
    if declaration.aggregate and declaration.unit != "subject":
        raise InvalidInputError("aggregate=sum makes one row per subject: declare unit=subject.")
    for field in ("supersedes", "challenges"):
        if getattr(declaration, field) and declaration.role != "test":
            raise InvalidInputError(
                f"`{field}` is for a test set. Leave it out, or send role=test."
            )


def check_draft(draft: Draft, declaration: Declaration, settings: Settings) -> None:
    content = draft.content
    check_model_names(content.models)
    check_cells(content.values, content.scale, content.models, draft.locate)
    if content.scale == "prediction" and content.y is None:
        raise InvalidInputError("scale=prediction needs the outcomes: send y (or y_column).")
    _check_row_numbers(draft)
    check_labels(draft, declaration, settings.max_text_length)


def check_model_names(models: Sequence[str]) -> None:
    for column, model in enumerate(models, start=1):
        if not model.strip() or len(model) > MAX_NAME_LENGTH or "\0" in model:
            raise InvalidInputError(
                f"The model in column {column} needs a name of 1 to {MAX_NAME_LENGTH} "
                "characters, without NUL."
            )
    for model, count in Counter(models).items():
        if count > 1:
            first = models.index(model)
            raise InvalidInputError(
                f"The model name {model!r} is a duplicate: it heads columns {first + 1} and "
                f"{models.index(model, first + 1) + 1}. Give each model its own name."
            )


def check_cells(values: Floats, scale: Scale, models: Sequence[str], locate: Locate) -> None:
    """NaN passes here: where it is not allowed, reading has refused it."""
    low, high, rule = _BOUNDS[scale]
    if not (np.fmin.reduce(values, axis=None) < low or np.fmax.reduce(values, axis=None) > high):
        return
    outside = ((values < low) | (values > high)) & (values != _IMPOSSIBLE.get(scale, math.nan))
    if outside.any():
        row, column = divmod(int(outside.argmax()), len(models))
        cell = values[row, column]
        found = f"{cell:+}" if math.isinf(cell) else "negative" if cell < 0 <= low else "too large"
        raise InvalidInputError(
            f"{locate(row)}, column {models[column]!r} is {found}. {rule}",
            row=row + 1,
            column=models[column],
        )


def check_possible_rows(content: Content, locate: Locate) -> None:
    """For a stacking set, where such a row would make every weighting equally impossible."""
    if (zero := _IMPOSSIBLE.get(content.scale)) is None:
        return
    suspects = np.flatnonzero(content.values[:, 0] == zero)
    for column in content.values.T[1:]:
        suspects = suspects[column[suspects] == zero]
    if content.row_weights is not None:
        suspects = suspects[content.row_weights[suspects] > 0]
    if len(suspects):
        raise InvalidInputError(
            f"{locate(int(suspects[0]))} is impossible under every model (all give it zero "
            "density), so no weights can score it. If densities underflowed, send log densities; "
            "otherwise add a model that covers it.",
            row=int(suspects[0]) + 1,
        )


def _check_row_numbers(draft: Draft) -> None:
    content = draft.content
    if draft.offsets and content.scale == "prediction":
        raise InvalidInputError("offsets are added to log densities; they are not for predictions.")
    if unknown := [model for model in draft.offsets if model not in content.models]:
        raise InvalidInputError(f"offsets names {unknown[0]!r}, which is not one of the models.")
    columns = {"y": content.y, "row_weights": content.row_weights} | {
        f"the offset of {model!r}": offset for model, offset in draft.offsets.items()
    }
    for name, column in columns.items():
        if column is not None and (bad := ~(np.abs(column) <= _MAX_MAGNITUDE)).any():
            raise InvalidInputError(
                f"{draft.locate(int(bad.argmax()))}: {name} must be finite and within 1e100."
            )
    if (weights := content.row_weights) is not None:
        if weights.min() < 0:
            raise InvalidInputError(
                f"{draft.locate(int((weights < 0).argmax()))}: row_weights must not be negative."
            )
        if not weights.any():
            raise InvalidInputError("row_weights are all zero. At least one row must count.")
