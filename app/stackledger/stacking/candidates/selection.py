"""The squared error of each number of basis functions, on rows that the basis has not seen."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.candidates.basis import Basis
from stackledger.stacking.parallel import BLOCK_CELLS, spans

FOLDS = 5
STAGES = 4
RIDGE = 1e-9

Builder = Callable[[Floats, Floats], Basis]


def splits(
    rows: Indices, folds: int, generator: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    fold_of_row = generator.permutation(len(rows)) % folds
    return [(rows[fold_of_row != fold], rows[fold_of_row == fold]) for fold in range(folds)]


def cross_validated_errors(
    x: Floats, y: Floats, build: Builder, most: int, generator: np.random.Generator
) -> Floats:
    errors = np.zeros(most)
    for seen, unseen in splits(np.arange(len(y)), FOLDS, generator):
        basis = build(x[seen], y[seen])
        functions, regressions = (
            basis.functions.at(x[unseen]),
            basis.regressions(range(1, most + 1)),
        )
        errors += [((each.predict_from(functions) - y[unseen]) ** 2).sum() for each in regressions]
    return errors


def one_step_ahead_errors(x: Floats, y: Floats, build: Builder, most: int) -> Floats:
    """Each row after the first stage is predicted from the rows before it.

    The coefficients follow every row. The basis is built anew at the start of each stage: one from
    all the rows would have seen the outcomes, and would always seem better for being larger.
    """
    errors = np.zeros(most)
    edges = np.unique(np.ceil(np.linspace(0, len(y), STAGES + 1)).astype(int)[1:])
    for start, stop in pairwise(edges):
        basis = build(x[:start], y[:start])
        ahead = running_predictions(basis.functions.at(x[:stop]), y[:stop], start)
        misses = ahead.clip(*basis.limits or (None, None)) - y[start:stop, None]
        errors += (misses**2).sum(axis=0)[np.arange(1, most + 1).clip(max=ahead.shape[1] - 1)]
    return errors


def running_predictions(functions: Floats, y: Floats, start: int) -> Floats:
    """Rows from `start` x sizes from 0: least squares with an intercept, on the earlier rows."""
    level = y[:start].mean()
    design = np.c_[np.ones(len(y)), functions - functions[:start].mean(axis=0)]
    table, width = np.c_[design, y - level], design.shape[1]
    sums, found = design[:start].T @ table[:start], []
    sums[1:, 1:-1] += RIDGE * (design[:, 1:] ** 2).sum(axis=0).clip(start) * np.eye(width - 1)
    for block in spans(len(y) - start, BLOCK_CELLS // width**2):
        rows = table[start:][block]
        running = np.cumsum(np.concatenate([[sums], rows[:, :-1, None] * rows[:, None]]), axis=0)
        before, sums = running[:-1], running[-1]
        # The Cholesky factor of a smaller model is a corner of this one, so all sizes share it.
        sides = np.stack([rows[:, :-1], before[..., -1]], axis=-1)
        solved = np.linalg.solve(np.linalg.cholesky(before[..., :-1]), sides)
        found.append(solved.prod(axis=-1).cumsum(axis=1))
    return np.asarray(level + np.concatenate(found))
