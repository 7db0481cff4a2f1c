"""A weight vector per level of a column, shrunk toward the pooled weights."""

import math
from dataclasses import replace

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Indices
from stackledger.stacking.combiners.group_intercepts import GroupedStackWithIntercepts
from stackledger.stacking.combiners.linear import GroupedStack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.levels import (
    AnchoredLevel,
    AveragedLevel,
    Level,
    MixtureLevel,
    Pooled,
)
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.resampling import deal_folds
from stackledger.stacking.scoring_rules.rule import SMALL_LOSS, ScoringRule, Terms
from stackledger.stacking.solvers.certificate import Certificate

MOST_LEVELS = 1000
FOLDS = 5
# In rows of average weight, and from the most shrinkage down, so that a tie goes to pooling.
SHRINKAGES = (math.inf, 1024.0, 256.0, 64.0, 16.0, 4.0, 1.0, 0.0)
# Beyond this multiple of a level's own weight, its rows are lost in rounding.
AS_GOOD_AS_INFINITE = 1e15


def solve(
    data: Dataset, rule: ScoringRule, terms: Terms, by: str, shrinkage: float | None, seed: int
) -> Solution:
    levels, pooled = _levels(data, by), Pooled(data, rule, terms)
    if shrinkage is None:
        shrinkage = _cross_validated_shrinkage(pooled, seed, levels)
    certificates, stacks = [pooled.certificate], dict.fromkeys(levels, pooled.stack)
    for name, rows in levels.items():
        if shrinkage < AS_GOOD_AS_INFINITE * data.mass[rows].sum():
            stacks[name], certificate = _level(data, rows).solve(pooled, shrinkage)
            certificates.append(certificate)
    vectors = {name: stack.weights for name, stack in stacks.items()}
    grouped = GroupedStack(**vars(pooled.stack), by=by, group_weights=vectors, shrinkage=shrinkage)
    if terms.intercept:
        intercepts = {name: stack.intercept or 0.0 for name, stack in stacks.items()}
        grouped = GroupedStackWithIntercepts(**vars(grouped), group_intercepts=intercepts)
    return Solution(grouped, _joint(certificates))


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


def _level(data: Dataset, rows: Indices) -> Level:
    if data.present is not None or (data.parts and data.kind != "probabilities"):
        return AveragedLevel(data, rows)
    return (AnchoredLevel if data.cell_type.needs_outcomes else MixtureLevel)(data, rows)


def _joint(certificates: list[Certificate | None]) -> Certificate | None:
    """Gaps in the objective add up. Residuals are relative, so the worst one speaks for all."""
    parts = [each for each in certificates if each]
    if len(parts) < len(certificates):
        return None
    iterations = sum(part.iterations for part in parts)
    if parts[0].kind == "kkt_residual":
        return replace(max(parts, key=lambda part: part.gap), iterations=iterations)
    gap, tolerance = sum(part.gap for part in parts), sum(part.tolerance for part in parts)
    return Certificate(gap, tolerance, "duality_gap", iterations)


def _cross_validated_shrinkage(whole: Pooled, seed: int, levels: dict[str, Indices]) -> float:
    data, rule = whole.data, whole.rule
    folds = min(FOLDS, data.units.most_folds)
    if folds < 2 or len(levels) < 2:
        return math.inf
    fold_of_row = deal_folds(data, folds, seed)
    trainings = (data.reweighted(1.0 * (fold_of_row != fold)) for fold in range(folds))
    pooled = [Pooled(training, rule, whole.terms, whole.weights) for training in trainings]
    candidates = np.array(SHRINKAGES) * data.mass[data.mass > 0].mean()
    gains = np.zeros(len(candidates))
    for rows in levels.values():
        level = _level(data, rows)
        for fold in np.unique(fold_of_row[rows]):
            found = list(level.held_out_gains(pooled[fold], fold_of_row[rows] == fold, candidates))
            # Rows that every candidate rules out say nothing about which is best.
            gains += found if max(found) > -math.inf else 0.0
    one_nat = rule.small_loss(abs(gains.max()) / whole.mass) / SMALL_LOSS
    return float(candidates[(gains >= gains.max() - 1e-7 * whole.mass * one_nat).argmax()])
