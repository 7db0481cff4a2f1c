"""Seeded random numbers and folds that do not depend on how work is split or rows are ordered."""

import numpy as np

from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.dataset import Dataset


def stream(seed: int, *position: int) -> np.random.Generator:
    """An independent generator for each position under one seed."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=position)))


def row_signatures(data: Dataset) -> Floats:
    """A number per row that depends on its content alone, and that differs where content does."""
    data = data.reduced().on_working_scale()
    by_name = sorted(range(len(data.models)), key=data.models.__getitem__)
    origin, signatures = data.cell_type.reference(data.values, data.outcomes), np.zeros(data.n_rows)
    for column, factor in zip(by_name, 1 + stream(0).random(len(by_name)), strict=True):
        distance = data.values[:, column] - origin
        signatures += factor * np.where(distance > -np.inf, distance, -1e4)
    return signatures


def representative_rows(data: Dataset, count: int) -> tuple[Indices, Floats]:
    """At most `count` rows that stand for all, and the share of the weight that each stands for."""
    rows = np.flatnonzero(data.mass > 0)
    if len(rows) <= count:
        return rows, data.mass[rows] / data.mass.sum()
    rows = rows[np.argsort(row_signatures(data)[rows], kind="stable")]
    reached = np.cumsum(data.mass[rows])
    # An offset that is no simple fraction keeps the steps off the edges between rows.
    steps = (np.arange(count) + np.sqrt(0.26)) / count * reached[-1]
    chosen, times = np.unique(rows[np.searchsorted(reached, steps)], return_counts=True)
    return chosen, times / count


def deal_folds(data: Dataset, folds: int, seed: int) -> Indices:
    """Each row's fold. Units stay whole, and each group is spread evenly over the folds.

    Where rows have times, a fold is a stretch of time instead, and the first is the latest.
    """
    if (units := data.units).periods:
        return units.periods.stretches(folds)
    signatures = units.sums(row_signatures(data) * data.mass)
    order = np.argsort(signatures, kind="stable")[stream(seed).permutation(units.count)]
    if data.groups is not None:
        # A level's code depends on the order of the rows; its name does not.
        level = np.zeros(units.count, dtype=np.intp)
        for rank, (_, rows) in enumerate(sorted(data.groups.rows_by_name().items())):
            level[units.of_row[rows[data.mass[rows] > 0]]] = rank
        order = order[np.argsort(level[order], kind="stable")]
    fold_of_unit = np.empty(units.count, dtype=np.intp)
    fold_of_unit[order] = np.arange(units.count) % folds
    return fold_of_unit[units.of_row]
