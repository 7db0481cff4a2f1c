"""The softmax of each model's total log score, and its mean over Bayesian-bootstrap replicates."""

import numpy as np
import scipy
from pydantic import Field

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.dataset import Dataset, weighted
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.parallel import parallel_map, spans
from stackledger.stacking.resampling import row_signatures, stream
from stackledger.stacking.scoring_rules.rule import ScoringRule

REPLICATES_AT_ONCE = 125
UNITS_AT_ONCE = 1024


class PseudoBma(Method):
    name, kinds = "pseudo_bma", ("scores",)

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        return Solution(Stack(data.by_model(scipy.special.softmax(_defined_totals(data, rule)))))


class PseudoBmaPlus(Method):
    name, kinds = "pseudo_bma_plus", ("scores",)

    replicates: int = Field(default=1000, ge=1, le=100_000, description="For pseudo_bma_plus.")

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        possible = np.flatnonzero(_defined_totals(data, rule) > -np.inf)
        return Solution(
            Stack(data.by_model(_mean_weights(data, possible, self.replicates, self.seed)))
        )

    def seconds(self, data: Dataset, rule: ScoringRule) -> float:
        return super().seconds(data, rule) + 3e-9 * data.n_rows * self.replicates


def _defined_totals(data: Dataset, rule: ScoringRule) -> Floats:
    totals = rule.model_totals(data)
    if totals.max() == -np.inf:
        raise InvalidInputError(
            "Every model gives zero density to some row, so all totals are -inf and pseudo-BMA is "
            "undefined. Use method=stacking, which can mix them."
        )
    return totals


def _mean_weights(data: Dataset, possible: Indices, n_replicates: int, seed: int) -> Floats:
    scores, counts = _distinct_units(data, possible)
    each_once, n_units = bool((counts == 1).all()), counts.sum()

    def summed_weights(replicates: slice) -> Floats:
        generator, size = stream(seed, replicates.start), replicates.stop - replicates.start
        totals, mass = np.zeros((size, len(possible))), np.zeros((size, 1))
        for units in spans(len(counts), UNITS_AT_ONCE):
            # Gamma draws over their sum are Dirichlet, and the sum can wait until the end.
            shape = (size, units.stop - units.start)
            draws = (
                generator.standard_exponential(shape)
                if each_once
                else generator.standard_gamma(counts[units], shape)
            )
            totals += draws @ scores[:, units].T
            mass += draws.sum(axis=1, keepdims=True)
        means = totals / np.maximum(mass, np.finfo(float).tiny)
        return np.asarray(scipy.special.softmax(n_units * means, axis=1).sum(axis=0))

    sums = np.sum(parallel_map(summed_weights, spans(n_replicates, REPLICATES_AT_ONCE)), 0)
    weights = np.zeros(len(data.models))
    weights[possible] = sums / sums.sum()
    return weights


def _distinct_units(data: Dataset, columns: Indices) -> tuple[Floats, Floats]:
    """Each model's score on each distinct unit, and how many times that unit counts.

    Units are sorted by content, so a seed gives one answer for any order of the rows, and a row of
    weight k is the same as k copies.
    """
    units, signatures = data.units, row_signatures(data)
    if "clusters" in data.columns:
        order = np.argsort(units.sums(signatures * data.mass), kind="stable")
        scores = np.empty((len(columns), units.count))
        for line, column in zip(scores, columns, strict=True):
            line[:] = units.sums(weighted(data.values[:, column], data.row_weights))[order]
        return scores, np.ones(units.count)
    rows = np.flatnonzero(data.mass)
    rows = rows[np.argsort(signatures[rows], kind="stable")]
    is_new = np.append(True, np.diff(signatures[rows]) != 0)
    ties = np.flatnonzero(~is_new)
    for column in columns:
        is_new[ties] |= data.values[rows[ties], column] != data.values[rows[ties - 1], column]
    starts = np.flatnonzero(is_new)
    return data.values.T[np.ix_(columns, rows[starts])], np.add.reduceat(data.mass[rows], starts)
