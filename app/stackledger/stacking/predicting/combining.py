"""A stack's log densities and point predictions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.linear import Stack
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
    require_mixture(stack)
    matrix = checked_matrix(values, models, "values")
    labels = group_labels(stack, groups, len(matrix))
    require_usable(stack, models, matrix < np.inf, labels, "a log density below +inf")
    return stack.combine(Dataset(models, matrix, groups=labels))


@serial_blas
def predict(
    stack: Stack, models: Sequence[str], values: ArrayLike, groups: Sequence[str] | None = None
) -> Floats:
    """The weighted sum of each row of predictions, rows x `models`, plus any intercept."""
    matrix = checked_matrix(values, models, "values")
    labels = group_labels(stack, groups, len(matrix))
    require_usable(stack, models, np.isfinite(matrix), labels, "a finite prediction")
    return stack.combine(Dataset(models, matrix, scale="prediction", groups=labels))
