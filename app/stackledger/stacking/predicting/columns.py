"""Matching a caller's columns and groups to a stack's weights."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Indices, Mask
from stackledger.stacking.dataset import Labels
from stackledger.stacking.log_scores import as_floats
from stackledger.stacking.results import Stack
from stackledger.stacking.wording import listing


def checked_matrix(values: ArrayLike, models: Sequence[str], what: str) -> Floats:
    matrix = as_floats(values, f"`{what}`")
    if len(set(models)) < len(models):
        raise InvalidInputError("A model is named twice. Give each column its own name.")
    if matrix.ndim != 2 or matrix.shape[1] != len(models):
        raise InvalidInputError(
            f"Each row of `{what}` must have one value for each of the {len(models)} models."
        )
    return matrix


def weighted_columns(weights: Mapping[str, float], models: Sequence[str]) -> tuple[Indices, Floats]:
    """The columns of the models that have weight, and those weights."""
    position = {model: column for column, model in enumerate(models)}
    needed = {model: weight for model, weight in weights.items() if weight}
    if missing := [model for model in needed if model not in position]:
        raise InvalidInputError(
            f"There are no values for {listing(missing)}. Give them for every model with weight."
        )
    columns = np.array([position[model] for model in needed], dtype=np.intp)
    return columns, np.array(list(needed.values()), dtype=np.float64)


def require_mixture(stack: Stack) -> None:
    for weights in (stack.weights, *(stack.group_weights or {}).values()):
        if stack.intercept or min(weights.values()) < 0 or abs(sum(weights.values()) - 1) > 1e-6:
            raise InvalidInputError(
                "A mixture needs nonnegative weights that sum to 1, and no intercept. Ask for "
                "point predictions, or fit with constraint=simplex."
            )


def group_labels(stack: Stack, groups: Sequence[str] | None, n_rows: int) -> Labels | None:
    if groups is None:
        return None
    require_group_weights(stack)
    if len(groups) != n_rows:
        raise InvalidInputError(f"`groups` must name a level for each of the {n_rows} rows.")
    codes: dict[str, int] = {}
    per_row = np.array([codes.setdefault(group, len(codes)) for group in groups], dtype=np.intp)
    return Labels(per_row, list(codes))


def require_group_weights(stack: Stack) -> None:
    if stack.group_weights is None:
        raise InvalidInputError("This fit has no weights per group, so leave the groups out.")


def weights_by_rows(
    stack: Stack, groups: Labels | None, n_rows: int
) -> Iterator[tuple[Indices, dict[str, float]]]:
    """Each set of rows that shares one weight vector, with that vector."""
    if groups is None or stack.group_weights is None or not n_rows:
        yield np.arange(n_rows), stack.weights
        return
    for level, rows in groups.rows_by_name().items():
        yield rows, stack.weights_for(level)


def require_usable(
    stack: Stack,
    models: Sequence[str],
    usable: Mask,
    groups: Labels | None,
    rule: str,
) -> None:
    """Refuse a cell that is null or out of range, unless its weight is zero."""
    for rows, weights in weights_by_rows(stack, groups, len(usable)):
        for column in weighted_columns(weights, models)[0]:
            if not (good := usable[rows, column]).all():
                raise InvalidInputError(
                    f"Model {models[column]!r} has weight, so it needs {rule} in row "
                    f"{rows[good.argmin()] + 1}."
                )
