"""The log score or loss of a stack and of each model, row by row and in total."""

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset, weighted
from stackledger.stacking.losses import loss_of
from stackledger.stacking.options import Options
from stackledger.stacking.parallel import sum_over_blocks
from stackledger.stacking.predicting.combining import combine_predictions, mix_by_group
from stackledger.stacking.results import Stack


def score_label(data: Dataset, options: Options) -> str:
    return "log score" if data.y is None else loss_of(options).label


def gain_sign(data: Dataset) -> float:
    """What to multiply a score by so that higher is better."""
    return 1.0 if data.y is None else -1.0


def equal_stack(models: tuple[str, ...]) -> Stack:
    return Stack(dict.fromkeys(models, 1 / len(models)))


def combined(data: Dataset, stack: Stack) -> Floats:
    """The stack's log density or prediction for each row."""
    if data.y is None:
        return mix_by_group(stack, data.models, data.values, data.groups)
    return combine_predictions(stack, data.models, data.values)


def row_scores(data: Dataset, options: Options, column: Floats) -> Floats:
    """Each row's part of the total, for one column of log densities or predictions."""
    scores = column if data.y is None else loss_of(options).value(data.y, column)
    return weighted(scores, data.row_weights)


def model_totals(data: Dataset, options: Options) -> Floats:
    loss = loss_of(options)

    def totals(rows: slice) -> Floats:
        lines = data.values[rows].T
        scores = lines if data.y is None else loss.value(data.y[rows], lines)
        if data.row_weights is None:
            return np.asarray(scores.sum(axis=1))
        mass = data.row_weights[rows]
        return np.asarray(scores @ mass if mass.all() else weighted(scores, mass).sum(axis=1))

    return sum_over_blocks(totals, *data.values.shape)


def best_column(data: Dataset, options: Options, totals: Floats) -> int:
    """The model with the best total. Ties go by name, so that column order does not matter."""
    gains = gain_sign(data) * totals
    if gains.max() == -np.inf:
        # Every model rules out some row: prefer the one that rules out the least.
        gains = -np.array(
            [data.mass @ np.isinf(row_scores(data, options, column)) for column in data.values.T]
        )
    tied = np.flatnonzero(gains >= gains.max() - 1e-14 * abs(gains.max()))
    return int(min(tied, key=lambda column: data.models[column]))
