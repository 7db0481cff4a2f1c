"""What makes an upload unusable. Each message names the place and the remedy."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from stackledger.domain.matrices.declaration import LIKELIHOOD_DRAWS, Declaration
from stackledger.domain.matrices.drafts import Draft
from stackledger.domain.matrices.label_checks import check_labels
from stackledger.domain.matrices.parts import require_stated_for
from stackledger.errors import InvalidInputError
from stackledger.schemas.common import MAX_NAME_LENGTH
from stackledger.settings import Settings
from stackledger.stacking import Dataset
from stackledger.stacking.cell_types import CELL_TYPES
from stackledger.stacking.cell_types.cell_type import MAX_MAGNITUDE

Locate = Callable[[int], str]


def check_declaration(declaration: Declaration) -> None:
    if declaration.scheme == "in_sample":
        raise InvalidInputError(
            "scheme=in_sample is refused: in-sample scores reward the model that overfits most. "
            "Score each unit with models that were not fitted on it (holdout, kfold, loo, loso)."
        )
    require_stated_for(declaration.scale, declaration)
    if (declaration.scale == LIKELIHOOD_DRAWS) != (declaration.reduce is not None):
        raise InvalidInputError(
            f"scale={LIKELIHOOD_DRAWS} and `reduce` go together. That is psis for posterior draws "
            "on the rows that were fitted, and integrate for draws on new ones."
        )
    if declaration.aggregate and not (declaration.reduce or CELL_TYPES[declaration.scale].is_log):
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
    if unknown := [model for model in declaration.model_info if model not in content.models]:
        raise InvalidInputError(f"model_info names {unknown[0]!r}, which is not one of the models.")
    content.cell_type.check(content.values, content.models, draft.locate, content.parts)
    if content.cell_type.needs_outcomes and content.y is None:
        raise InvalidInputError(f"scale={content.scale} needs the outcomes: send y (or y_column).")
    if content.scale == "density" and _are_of_one_class(content):
        raise InvalidInputError(
            "With outcomes of 0 and 1, these may be the probabilities of class 1, and "
            "scale=density would take them for those of the observed class. Declare "
            "scale=probabilities; or, if they are of the observed class, name the outcomes in "
            "`attributes` or leave them out."
        )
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


def check_forecasts(content: Dataset, locate: Locate) -> None:
    """A cell of draws has room for more than it holds, so reading lets an empty one through."""
    if not content.has_missing and content.scale != "draws":
        return
    is_empty = np.isnan(content.values[..., 0] if content.parts else content.values)
    if not content.has_missing and is_empty.any():
        row, column = np.argwhere(is_empty)[0].tolist()
        raise InvalidInputError(
            f"{locate(row)}, column {content.models[column]!r} has no draws. For a missing "
            "forecast, set `missing` to allow.",
            row=row + 1,
            column=content.models[column],
        )
    if len(rows := np.flatnonzero(is_empty.all(axis=1))):
        raise InvalidInputError(
            f"{locate(int(rows[0]))} has no forecast of any model. Leave that row out.",
            row=int(rows[0]) + 1,
        )
    if len(columns := np.flatnonzero(is_empty.all(axis=0))):
        model = content.models[columns[0]]
        raise InvalidInputError(
            f"Model {model!r} has no forecast at all. Leave it out.", column=model
        )


def check_possible_rows(content: Dataset, locate: Locate) -> None:
    """For a stacking set, where such a row would make every weighting equally impossible."""
    suspects = content.cell_type.impossible_rows(content.values)
    if content.row_weights is not None:
        suspects = suspects[content.row_weights[suspects] > 0]
    if len(suspects):
        raise InvalidInputError(
            f"{locate(int(suspects[0]))} is impossible under every model (all give it zero "
            "density), so no weights can score it. If densities underflowed, send log densities; "
            "otherwise add a model that covers it.",
            row=int(suspects[0]) + 1,
        )


def _are_of_one_class(content: Dataset) -> bool:
    y = content.y
    return y is not None and bool(np.isin(y, (0, 1)).all() and np.nanmax(content.values) <= 1)


def _check_row_numbers(draft: Draft) -> None:
    content = draft.content
    if content.offsets and not content.cell_type.is_log:
        raise InvalidInputError("offsets are added to log densities; they are not for predictions.")
    if unknown := [model for model in content.offsets if model not in content.models]:
        raise InvalidInputError(f"offsets names {unknown[0]!r}, which is not one of the models.")
    columns = content.numbers | {
        f"the offset of {model!r}": offset for model, offset in content.offsets.items()
    }
    for name, column in columns.items():
        if (bad := ~(np.abs(column) <= MAX_MAGNITUDE)).any():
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
