"""Weights that are renormalised over the models present in each row.

The loss is then not convex, and it jumps where all of a row's models lose their weight. So this is
a local search from several starts, and it certifies nothing. The weights are squares, which frees
the search of constraints and, unlike logits, lets a weight return from near zero.

A model's weight is decided by the rows that it forecast, however few. So a prior adds DOUBTING_ROWS
imagined rows, in which each model is as likely as the share of the real rows that it forecast. It
has no say where all models forecast equally many, and fades as their own rows grow in number.
"""

import numpy as np
import scipy

from stackledger.stacking import progress
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.pooling import renormalised
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.scoring_rules.rule import ScoringRule
from stackledger.stacking.solvers.densities import LOG_FLOOR

FLOOR, NEGLIGIBLE = 1e-12, 1e-4
MOST_STEPS, MOST_RESTARTS = 300, 3
# A large matrix seldom has a second optimum worth the time.
MOST_STARTS, CELLS_OF_ALL_STARTS = 4, 1_000_000
SETTLED = 1e-9
# The gain of a step at which a search ends. At a kink, the last digits take most of the steps.
FINE, ROUGH = 1e-13, 1e-8
DOUBTING_ROWS = 6.0


class RenormalisedProblem:
    """`data` has cells that pool linearly, and every row has weight. Lines are (parts x) models x
    rows."""

    def __init__(self, data: Dataset, rule: ScoringRule, prior: float) -> None:
        assert data.present is not None
        lines, self.mass = data.values.T, data.mass / data.mass.sum()
        if data.cell_type.is_log:
            relative = lines - data.cell_type.reference(data.values, data.outcomes)
            lines = np.exp(relative.clip(LOG_FLOOR))
        self.lines = np.nan_to_num(lines, copy=not data.cell_type.is_log)
        self.present, self.y, self.rule = 1.0 * data.present.T, data.outcomes, rule.on(data)
        self.counts, self.is_log = (prior - 1) / data.mass.sum(), data.cell_type.is_log
        self.coverage = self.present @ self.mass / (self.present @ self.mass).max()
        # The rows of a subject are taken to be correlated by a half.
        self.doubt = DOUBTING_ROWS * (1 / data.units.count + 1 / data.n_rows) / 2

    def solve(self, favourites: Floats, least_gain: float) -> Floats:
        """It starts near each line of `favourites`, or near the first few."""
        n_models = len(self.present)
        equal = np.full(n_models, 1 / n_models)
        unit = 1 + self.counts if self.is_log else self.loss(equal)
        if not unit:
            return equal
        count = min(MOST_STARTS, max(1, CELLS_OF_ALL_STARTS // self.lines.size))
        starts = equal / 10 + 0.9 * favourites[:count]
        weights = min((self._descend(start, unit, least_gain) for start in starts), key=self.loss)
        # A tiny weight stays only if it tells which model to prefer where the main ones are absent.
        allowed = self.loss(weights) + SETTLED * unit
        for limit in (NEGLIGIBLE, NEGLIGIBLE**2):
            fewer = np.where(weights < limit, 0.0, weights)
            if not self.counts and self.loss(fewer / fewer.sum()) <= allowed:
                return np.asarray(fewer / fewer.sum())
        return weights

    def loss(self, weights: Floats) -> float:
        """For each row of average weight, exactly as the weights would be used."""
        shares = renormalised(weights, self.present.T > 0).T
        fitted = np.einsum("...mi,mi->...i", self.lines, shares)
        return self._doubted(fitted, weights)[0] + self._penalty(weights)

    def _doubted(self, fitted: Floats, weights: Floats) -> tuple[float, float, Floats]:
        """The mean loss with the imagined rows, its slope in the plain one, and their gradient."""
        loss, covered = float(self.mass @ self.rule.loss(self.y, fitted.T)), self.coverage @ weights
        nats = self.doubt * np.log(weights.sum() / covered)
        gradient = self.doubt * (1 / weights.sum() - self.coverage / covered)
        if self.is_log:
            return loss + nats, 1.0, gradient
        # As for normal errors, half the log of the loss is in nats, whatever the outcome's unit.
        factor = np.exp(2 * nats)
        return loss * factor, factor, 2 * loss * factor * gradient

    def _penalty(self, weights: Floats) -> float:
        if not self.counts:
            return 0.0
        return float(-self.counts * np.log(weights / weights.mean()).sum())

    def _with_gradient(self, roots: Floats, unit: float) -> tuple[float, Floats]:
        progress.report()
        weights = roots**2 + FLOOR
        totals = weights @ self.present
        fitted = weights @ self.lines / totals
        loss, factor, doubts = self._doubted(fitted, weights)
        slopes = self.rule.slope(self.y, fitted.T).T * (factor * self.mass / totals)
        toward = (self.lines @ slopes[..., None]).reshape(-1, len(weights)).sum(axis=0)
        gradient = toward - self.present @ np.atleast_2d(slopes * fitted).sum(axis=0)
        gradient += doubts - self.counts * (1 / weights - 1 / weights.mean())
        return (loss + self._penalty(weights)) / unit, 2 * roots * gradient / unit

    def _descend(self, weights: Floats, unit: float, least_gain: float) -> Floats:
        """A kink in the loss can stall the search, and a fresh start gets past it."""
        least = np.inf
        options = {"maxiter": MOST_STEPS, "maxcor": 30, "ftol": least_gain, "gtol": 1e-9}
        for _ in range(MOST_RESTARTS):
            found = scipy.optimize.minimize(  # type: ignore[call-overload]
                self._with_gradient, np.sqrt(weights), (unit,), "L-BFGS-B", True, options=options
            )
            weights = (found.x**2 + FLOOR) / (found.x**2 + FLOOR).sum()
            if found.success or found.fun > least - SETTLED:
                break
            least = found.fun
        return weights
