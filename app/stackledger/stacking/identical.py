"""Columns that are exact copies of each other, and so share their weight."""

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset

MOST_ROWS_AT_ONCE = 4096


def identical_columns(values: Floats, row_weights: Floats | None) -> list[list[int]]:
    """Sets of columns that agree on every row with weight.

    Sets are split on ever longer runs of rows, so distinct columns cost only a glance.
    """
    n_rows, n_models = values.shape[:2]
    first = values[0].reshape(n_models, -1)[:, 0]
    if (row_weights is None or row_weights[0]) and len(set(first.tolist())) == n_models:
        return []
    sets = [list(range(n_models))] if n_models > 1 else []
    start, length = 0, 4
    while sets and start < n_rows:
        rows = slice(start, start + length)
        counted = slice(None) if row_weights is None else row_weights[rows] > 0
        refined: list[list[int]] = []
        for columns in sets:
            by_content: dict[bytes, list[int]] = {}
            # Adding zero turns -0.0 into 0.0, whose bytes differ.
            run = values[rows, columns][counted].swapaxes(0, 1) + 0.0
            for column, cells in zip(columns, run, strict=True):
                by_content.setdefault(cells.tobytes(), []).append(column)
            refined += [same for same in by_content.values() if len(same) > 1]
        sets, start, length = refined, start + length, min(8 * length, MOST_ROWS_AT_ONCE)
    return sets


def share_equally(weights: Floats, sets: list[list[int]]) -> Floats:
    shared = np.array(weights)
    for columns in sets:
        shared[..., columns] = shared[..., columns].mean(axis=-1, keepdims=True)
    return shared


def shared_among_copies(weights: Floats, data: Dataset) -> Floats:
    return share_equally(weights, identical_columns(data.values, data.row_weights))
