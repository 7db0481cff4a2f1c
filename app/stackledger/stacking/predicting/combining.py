"""A stack's log densities and point predictions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Forecast
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.linear import GroupedStack, Stack, equal_stack
from stackledger.stacking.combiners.pooling import row_shares
from stackledger.stacking.combiners.varying import VaryingStack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.parallel import serial_blas
from stackledger.stacking.predicting.columns import (
    checked_matrix,
    group_labels,
    require_mixture,
    require_usable,
)


def mix_log_densities(
    stack: Stack, models: Sequence[str], values: ArrayLike, groups: Sequence[str] | None = None
) -> Floats:
    """The mixture's log density for each row of `values`, rows x `models`.

    `groups` has each row's level, for a fit per group.
    """
    matrix = checked_matrix(values, models, "values")
    return forecast(stack, Dataset(models, matrix, groups=group_labels(stack, groups, len(matrix))))


def predict(
    stack: Stack, models: Sequence[str], values: ArrayLike, groups: Sequence[str] | None = None
) -> Floats:
    """The weighted sum of each row of predictions, rows x `models`, plus any intercept."""
    matrix = checked_matrix(values, models, "values")
    labels = group_labels(stack, groups, len(matrix))
    return forecast(stack, Dataset(models, matrix, scale="prediction", groups=labels))


@serial_blas
def forecast(combiner: Combiner, data: Dataset) -> Forecast:
    """Of any combiner, on the working scale. A cell that it has no use for may be NaN, and
    so may any where the data `has_missing`."""
    is_log = data.cell_type.is_log
    usable = data.values < np.inf if is_log else np.isfinite(data.values)
    stack = combiner if isinstance(combiner, Stack) else equal_stack(combiner.needed_models)
    if is_log:
        require_mixture(stack)
    rule = "a log density below +inf" if is_log else "a finite prediction"
    if data.kind == "draws":
        usable[..., 1:] |= np.isnan(data.values[..., 1:])
    usable = np.asarray(usable.all(axis=2)) if data.parts else usable
    if data.present is not None:
        combiner.require_able(data)
        usable |= ~data.present
    require_usable(stack, data.models, usable, data.groups, rule)
    return combiner.combine(data)


def as_levels(combiner: Combiner, data: Dataset) -> tuple[Stack, list[str] | None]:
    """A stack, and each row's level in it, that give the rows the combiner's weights."""
    if not isinstance(combiner, Stack | VaryingStack):
        raise InvalidInputError("This needs a fit whose forecast is a weighted sum of its models'.")
    if isinstance(combiner, VaryingStack) or data.present is not None:
        shares = row_shares(data, [*combiner.weights], combiner.weights_at(data))
        vectors, codes = np.unique(shares, axis=0, return_inverse=True)
        levels = {str(code): data.by_model(vector) for code, vector in enumerate(vectors)}
        intercept = getattr(combiner, "intercept", None)
        stack = GroupedStack(combiner.weights, intercept, by="", group_weights=levels)
        return stack, list(map(str, codes))
    if (groups := data.groups) is None:
        return combiner, None
    return combiner, np.array(list(groups.names), dtype=object)[groups.codes].tolist()
