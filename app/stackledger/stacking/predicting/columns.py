"""Matching a caller's columns and groups to a stack's weights."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Mask, as_floats
from stackledger.stacking.combiners.linear import Stack, weighted_columns
from stackledger.stacking.dataset import Labels
from stackledger.wording import listing


def checked_matrix(values: ArrayLike, models: Sequence[str], what: str) -> Floats:
    matrix = as_floats(values, f"`{what}`")
    if len(set(models)) < len(models):
        raise InvalidInputError("A model is named twice. Give each column its own name.")
    if matrix.ndim != 2 or matrix.shape[1] != len(models):
        raise InvalidInputError(
            f"Each row of `{what}` must have one value for each of the {len(models)} models."
        )
    return matrix


def require_mixture(stack: Stack) -> None:
    for weights in (stack.weights, *stack.levels.values()):
        if stack.intercept or min(weights.values()) < 0 or abs(sum(weights.values()) - 1) > 1e-6:
            raise InvalidInputError(
                "A mixture needs nonnegative weights that sum to 1, and no intercept. Ask for "
                "point predictions, or fit with constraint=simplex."
            )


def group_labels(stack: Stack, groups: Sequence[str] | None, n_rows: int) -> Labels | None:
    require_groups_as_fitted(stack, groups is not None)
    if groups is None:
        return None
    if len(groups) != n_rows:
        raise InvalidInputError(f"`groups` must name a level for each of the {n_rows} rows.")
    codes: dict[str, int] = {}
    per_row = np.array([codes.setdefault(group, len(codes)) for group in groups], dtype=np.intp)
    return Labels(per_row, list(codes))


def require_groups_as_fitted(stack: Stack, are_given: bool) -> None:
    if stack.levels and not are_given:
        raise InvalidInputError(
            f"This fit has weights for each level of {stack.needed_attribute!r} "
            f"({listing(stack.levels)}). Give each row's level in `groups`, or fit without `by`."
        )
    if are_given and not stack.levels:
        raise InvalidInputError("This fit has no weights per group (`by`). Leave `groups` out.")


def require_usable(
    stack: Stack,
    models: Sequence[str],
    usable: Mask,
    groups: Labels | None,
    rule: str,
) -> None:
    """Refuse a cell that is null or out of range, unless its weight is zero."""
    for rows, weights in stack.by_rows(groups, len(usable)):
        for column in weighted_columns(weights, models)[0]:
            if not (good := usable[rows, column]).all():
                raise InvalidInputError(
                    f"Model {models[column]!r} has weight, so it needs {rule} in row "
                    f"{rows[good.argmin()] + 1}."
                )
