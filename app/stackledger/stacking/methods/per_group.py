"""A weight vector per level of a column, shrunk toward the pooled weights v.

Each level adds shrinkage * sum_m v[m] log w[m] to its log score, as if it had that many more rows
which favour v.
"""

import math
from collections.abc import Iterator

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.combiners.linear import GroupedStack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import identical_columns, share_equally
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.resampling import deal_folds
from stackledger.stacking.scoring_rules.log_score import LogScore
from stackledger.stacking.scoring_rules.rule import Terms
from stackledger.stacking.solvers.certificate import Certificate
from stackledger.stacking.solvers.densities import Densities
from stackledger.stacking.solvers.log_score import LogScoreProblem

MOST_LEVELS = 1000
FOLDS = 5
# In rows of average weight, and from the most shrinkage down, so that a tie goes to pooling.
SHRINKAGES = (math.inf, 1024.0, 256.0, 64.0, 16.0, 4.0, 1.0, 0.0)
# Beyond this multiple of a level's own weight, its rows are lost in rounding.
AS_GOOD_AS_INFINITE = 1e15


def solve(data: Dataset, by: str, terms: Terms, shrinkage: float | None, seed: int) -> Solution:
    levels = _levels(data, by)
    pooled, certificate = _pooled(data, terms)
    if shrinkage is None:
        shrinkage = _cross_validated_shrinkage(data, terms, seed, levels)
    copies = identical_columns(data.values, data.row_weights)
    certificates, group_weights = [certificate], {}
    for level, rows, relative in _level_densities(data, levels):
        group_weights[level] = pooled
        if shrinkage < AS_GOOD_AS_INFINITE * data.mass[rows].sum():
            problem = LogScoreProblem(relative, data.mass[rows], shrinkage * pooled)
            point = problem.at(share_equally(problem.solve(pooled).weights, copies))
            group_weights[level] = point.weights
            certificates.append(problem.certify(point))
    joint = Certificate(
        sum(part.gap for part in certificates),
        sum(part.tolerance for part in certificates),
        "duality_gap",
        sum(part.iterations for part in certificates),
    )
    vectors = {level: data.by_model(weights) for level, weights in group_weights.items()}
    stack = GroupedStack(data.by_model(pooled), by=by, group_weights=vectors, shrinkage=shrinkage)
    return Solution(stack, joint)


def _levels(data: Dataset, by: str) -> dict[str, Indices]:
    if data.groups is None:
        raise InvalidInputError(f"The matrix has no column {by!r}. Upload it with one.")
    if (count := np.count_nonzero(np.bincount(data.groups.codes))) > MOST_LEVELS:
        raise InvalidInputError(
            f"Column {by!r} has {count:,} levels, and weights per group allow "
            f"{MOST_LEVELS:,}. Merge levels, or choose a coarser column."
        )
    levels = sorted(data.groups.rows_by_name().items())
    return {level: rows[data.mass[rows] > 0] for level, rows in levels if data.mass[rows].any()}


def _pooled(data: Dataset, terms: Terms) -> tuple[Floats, Certificate]:
    """Only the weights are kept, so that the densities of the levels take the same memory."""
    optimum = LogScore().solve(data, terms)
    return optimum.weights, optimum.certificate


def _level_densities(
    data: Dataset, levels: dict[str, Indices]
) -> Iterator[tuple[str, Indices, Floats]]:
    for level, rows in levels.items():
        densities = Densities.from_logs(data.values, data.row_weights, data.describe_row, rows)
        yield level, rows, densities.relative


def _cross_validated_shrinkage(
    data: Dataset, terms: Terms, seed: int, levels: dict[str, Indices]
) -> float:
    folds = min(FOLDS, data.units.count)
    if folds < 2 or len(levels) < 2:
        return math.inf
    fold_of_row = deal_folds(data, folds, seed)
    pooled = [_pooled(data.reweighted(1.0 * (fold_of_row != k)), terms)[0] for k in range(folds)]
    candidates = np.array(SHRINKAGES) * data.mass[data.mass > 0].mean()
    scores = np.zeros(len(candidates))
    for _, rows, relative in _level_densities(data, levels):
        for fold in np.unique(fold_of_row[rows]):
            held_out = data.mass[rows] * (fold_of_row[rows] == fold)
            training, weights = data.mass[rows] - held_out, pooled[fold]
            for index, shrinkage in enumerate(candidates):
                if shrinkage < math.inf and training.any():
                    problem = LogScoreProblem(relative, training, shrinkage * pooled[fold])
                    weights = problem.solve(weights, aim=1e-7).weights
                # The floor on densities keeps one impossible row from tying every candidate.
                scores[index] += held_out @ np.log(weights @ relative)
    return float(candidates[(scores >= scores.max() - 1e-7 * data.mass.sum()).argmax()])
