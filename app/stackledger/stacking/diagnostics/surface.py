"""The objective around a fit's optimum, as a loss to be minimised, for scores and predictions."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stackledger.stacking.arrays import Floats, Indices, evenly_spread, largest
from stackledger.stacking.dataset import weighted
from stackledger.stacking.fitting import Fitted
from stackledger.stacking.solvers.least_squares import ridge_penalty

SAMPLED_ROWS = 1024
EXTREME_ROWS = 256
HEAVIEST_MODELS = 3
DAMPING = 1e-10


class Moves(NamedTuple):
    """Directions in which to move the weights, one to a column.

    Each `changes` the free weights, and `gains` 1 or 0 for one of the other models, its entrant.
    Among thousands of models few are free, so this is far smaller than a full vector.
    """

    changes: Floats
    entrants: Indices
    gains: Floats


class Surface:
    """The gradient is exact. On many rows the Hessian is estimated, from those that pull hardest
    on the weights and an even sample of the rest.

    Where the weights have a fixed total, any move takes from the `anchor`, the heaviest model, and
    columns are measured from the anchor's.
    """

    def __init__(self, fitted: Fitted) -> None:
        data, optimum, terms = fitted.data, fitted.solution.optimum, fitted.recipe.method.terms
        assert optimum
        assert terms
        self.data, self.recipe, self.rule = data, fitted.recipe, fitted.rule
        self.weights, gradient, self.y = optimum.weights, optimum.gradient, data.outcomes
        self.constraint, self.has_intercept = terms.constraint, terms.intercept
        self.anchor = None if self.constraint.total is None else int(np.abs(self.weights).argmax())
        self.free = (self.weights > 0) | (not self.constraint.nonnegative)
        self.free_models = np.flatnonzero(self.free)
        self.lines, self.fitted = optimum.linear_form(data, fitted.combined)
        self.counts = terms.prior - 1
        self.ridge = ridge_penalty(self.y, data.mass, terms.ridge) if terms.ridge else 0.0
        self.gradient = gradient if self.anchor is None else gradient - gradient[self.anchor]
        self.slopes = weighted(self.rule.slope(self.y, self.fitted), data.row_weights)
        self.pull = self._pull()
        self.rows, self.mass = self._representative_rows()
        self.is_sampled = len(self.rows) < data.n_counted_rows
        self._centre = np.zeros((len(self.weights), 1))
        if self.has_intercept:
            self._centre[:, 0] = self.lines_at(self.rows) @ self.mass / self.mass.sum()
        self.sample = self.lines_at(self.rows)
        bend = self.mass * self.rule.curvature(self.y[self.rows], self.fitted[self.rows])
        scaled = self.sample * np.sqrt(bend)
        self.data_hessian: Floats = scaled @ scaled.T
        # What lies twelve digits below a column's own size is rounding, not a difference.
        own = np.square(self.lines[:, self.rows]) @ bend
        self.sizes = np.sqrt(self.data_hessian.diagonal() + 1e-12 * own + np.finfo(float).tiny)

    def lines_at(self, rows: Indices) -> Floats:
        lines = self.lines[:, rows]
        if self.anchor is not None:
            lines -= lines[self.anchor].copy()
        return lines - self._centre if self.has_intercept else lines

    @cached_property
    def hessian(self) -> Floats:
        if not self.counts and not self.ridge:
            return self.data_hessian
        prior = self.counts / self.weights**2 if self.counts else np.zeros(len(self.weights))
        return self.data_hessian + np.diag(prior + 2 * self.ridge)

    def movable(self, models: Indices) -> Indices:
        return models if self.anchor is None else models[models != self.anchor]

    def raising(self, models: Indices, changes: Floats) -> Moves:
        """The moves that raise each of `models` by 1, besides making `changes`."""
        return Moves(changes + self.selector(models), models, np.where(self.free[models], 0.0, 1.0))

    def selector(self, models: Indices) -> Floats:
        """Free models by `models`: 1 where the two are the same."""
        return np.asarray(self.free_models[:, None] == models, dtype=np.float64)

    @cached_property
    def from_anchor(self) -> Floats:
        """What the free weights give up when any weight rises by 1, to keep the total."""
        return self.selector(np.array([-1 if self.anchor is None else self.anchor]))

    @cached_property
    def free_hessian(self) -> Floats:
        return self.hessian[np.ix_(self.free_models, self.free_models)]

    @cached_property
    def response(self) -> Floats:
        """The inverse Hessian on the free weights: how they answer a change in the gradient."""
        movable = self.movable(self.free_models)
        basis = self.selector(movable) - self.from_anchor
        hessian = basis.T @ self.free_hessian @ basis
        sizes = np.sqrt(np.maximum(hessian.diagonal(), self.sizes[movable] ** 2).clip(1e-200))
        scaled = hessian / np.outer(sizes, sizes) + DAMPING * np.eye(len(sizes))
        basis /= sizes
        return np.asarray(basis @ np.linalg.solve(scaled, basis.T))

    @cached_property
    def compensated_rises(self) -> Moves:
        """The moves of least curvature that raise each weight by 1.

        Where a weight cannot move, as when it alone holds the total, the move is zero.
        """
        free, own = self.free_models, self.response.diagonal()
        pull = self.hessian[free] - self.free_hessian @ self.from_anchor
        changes = -self.from_anchor - self.response @ pull
        changes[:, free] = self.response / np.where(own > 0, own, np.inf)
        return Moves(changes, np.arange(len(self.free)), np.where(self.free, 0.0, 1.0))

    def room(self, changes: Floats) -> Floats:
        """How far the free weights go along each column of `changes` before one turns negative."""
        room = np.full(changes.shape, np.inf)
        if self.constraint.nonnegative:
            with np.errstate(over="ignore"):
                weights = self.weights[self.free_models, None]
                np.divide(weights, -changes, out=room, where=changes < -1e-12)
        return np.asarray(room.min(axis=0, initial=np.inf))

    def slope_and_bend(self, moves: Moves) -> tuple[Floats, Floats]:
        """The first and second derivatives of the objective along each move."""
        changes, entrants, gains = moves
        coupling = self.hessian[np.ix_(self.free_models, entrants)] * gains
        slope = self.gradient[self.free_models] @ changes + self.gradient[entrants] * gains
        bend = (changes * (self.free_hessian @ changes + 2 * coupling)).sum(axis=0)
        return slope, bend + self.hessian.diagonal()[entrants] * gains**2

    def rise_along(self, moves: Moves) -> Callable[[Floats], Floats]:
        """The objective lost by going a length along each move; if sampled, to second order."""
        if self.is_sampled:
            slope, bend = self.slope_and_bend(moves)
            return lambda lengths: lengths * (slope + lengths * bend / 2)
        changes, entrants, gains = moves
        shifts = changes.T @ self.sample[self.free_models] + gains[:, None] * self.sample[entrants]
        y, fitted = self.y[self.rows], self.fitted[self.rows]
        before, weights = self.rule.loss(y, fitted), self.weights[self.free_models, None]

        def rise(lengths: Floats) -> Floats:
            lost = (self.rule.loss(y, fitted + lengths[:, None] * shifts) - before) @ self.mass
            steps = changes * lengths
            if self.ridge:
                growth = (steps * (2 * weights + steps)).sum(axis=0) + (gains * lengths) ** 2
                lost += self.ridge * growth
            if self.counts:
                lost -= self.counts * np.log((1 + steps / weights).clip(1e-300)).sum(axis=0)
            return np.asarray(lost)

        return rise

    def _pull(self) -> Floats:
        """Roughly how hard each row pulls on the weights."""
        pull = np.abs(self.slopes)
        if self.data.cell_type.is_log:
            return pull
        heaviest = np.argsort(-np.abs(self.weights))[:HEAVIEST_MODELS]
        origin = 0.0 if self.anchor is None else self.fitted
        if self.has_intercept:
            return pull * sum(np.abs(line - line.mean()) for line in self.lines[heaviest] - origin)
        return pull * sum(np.abs(self.lines[model] - origin) for model in heaviest)

    def _representative_rows(self) -> tuple[Indices, Floats]:
        """Rows, and the weight that each stands for."""
        mass, population = self.data.mass, self.data.n_counted_rows
        counted = None if self.data.row_weights is None else np.flatnonzero(mass)
        size = max(SAMPLED_ROWS, 3 * len(self.weights) // 2)
        if population <= size + EXTREME_ROWS:
            rows = np.arange(population) if counted is None else counted
            return rows, mass[rows]
        extreme = largest(self.pull, EXTREME_ROWS)
        extreme = extreme[mass[extreme] > 0]
        spread = evenly_spread(population, size)
        rest = np.setdiff1d(spread if counted is None else counted[spread], extreme, True)
        stands_for = (population - len(extreme)) / len(rest)
        return np.append(extreme, rest), np.append(mass[extreme], mass[rest] * stands_for)
