"""A stack's log densities and point predictions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.dataset import Labels
from stackledger.stacking.parallel import parallel_map, row_blocks, serial_blas
from stackledger.stacking.predicting.columns import (
    checked_matrix,
    group_labels,
    require_mixture,
    require_usable,
    weighted_columns,
    weights_by_rows,
)
from stackledger.stacking.results import Stack
from stackledger.stacking.solvers.densities import LOG_FLOOR


def mix_log_densities(
    stack: Stack, models: Sequence[str], values: ArrayLike, groups: Sequence[str] | None = None
) -> Floats:
    """The mixture's log density for each row of the models' log densities."""
    require_mixture(stack)
    matrix = checked_matrix(values, models, "values")
    labels = group_labels(stack, groups, len(matrix))
    require_usable(stack, models, matrix < np.inf, labels, "a log density below +inf")
    return mix_by_group(stack, models, matrix, labels)


@serial_blas
def predict(stack: Stack, models: Sequence[str], values: ArrayLike) -> Floats:
    """The weighted sum of each row of the models' predictions, plus any intercept."""
    matrix = checked_matrix(values, models, "values")
    require_usable(stack, models, np.isfinite(matrix), None, "a finite prediction")
    return combine_predictions(stack, models, matrix)


def combine_predictions(stack: Stack, models: Sequence[str], values: Floats) -> Floats:
    columns, weights = weighted_columns(stack.weights, models)
    blocks = row_blocks(len(values), len(columns))
    fitted = np.concatenate(parallel_map(lambda rows: weights @ values.T[columns, rows], blocks))
    return fitted + (stack.intercept or 0.0)


def mix_by_group(
    stack: Stack, models: Sequence[str], values: Floats, groups: Labels | None
) -> Floats:
    mixed = np.empty(len(values))
    for rows, weights in weights_by_rows(stack, groups, len(values)):
        mixed[rows] = _log_mixture(values, rows, *weighted_columns(weights, models))
    return mixed


def _log_mixture(values: Floats, rows: Indices, columns: Indices, weights: Floats) -> Floats:
    def mix(block: slice) -> Floats:
        whole = len(rows) == len(values)
        terms = values.T[columns, block] if whole else values.T[np.ix_(columns, rows[block])]
        terms += np.log(weights)[:, None]
        top = terms.max(axis=0)
        with np.errstate(over="ignore"):
            terms -= np.where(top > -np.inf, top, 0.0)
        np.exp(terms.clip(LOG_FLOOR, 0.0, out=terms), out=terms)
        return np.asarray(top + np.log(terms.sum(axis=0)))

    return np.concatenate(parallel_map(mix, row_blocks(len(rows), len(columns))))
