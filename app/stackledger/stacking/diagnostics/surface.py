"""The objective around a fit's optimum, as a loss to be minimised, for scores and predictions."""

from functools import cached_property

import numpy as np

from stackledger.stacking.arrays import Floats, Indices, evenly_spread, largest
from stackledger.stacking.dataset import weighted
from stackledger.stacking.fitting import Fitted
from stackledger.stacking.losses import Loss, loss_of
from stackledger.stacking.solvers.constraints import Constraint
from stackledger.stacking.solvers.least_squares import ridge_penalty

SAMPLED_ROWS = 1024
EXTREME_ROWS = 256
HEAVIEST_MODELS = 3
DAMPING = 1e-10


class _NegativeLog(Loss):
    """The log score as a loss of the mixture density, which has no use for outcomes."""

    def value(self, y: Floats, fitted: Floats) -> Floats:
        return -np.log(np.maximum(fitted, 1e-300))

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return -1 / fitted

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return fitted**-2.0


class Surface:
    """The gradient is exact. On many rows the Hessian is estimated, from those that pull hardest
    on the weights and an even sample of the rest.

    Where the weights have a fixed total, any move takes from the `anchor`, the heaviest model, and
    columns are measured from the anchor's.
    """

    def __init__(self, fitted: Fitted) -> None:
        data, options, solution = fitted.data, fitted.options, fitted.solution
        self.data, self.options, self.weights = data, options, solution.weights
        self.constraint = Constraint.of(options)
        self.anchor = None if self.constraint.total is None else int(np.abs(self.weights).argmax())
        self.free = (self.weights > 0) | (not self.constraint.nonnegative)
        self.loss: Loss
        if solution.optimum is not None:
            point = solution.optimum.point
            self.lines, self.fitted = solution.optimum.densities.relative, point.mixture
            self.loss, self.y = _NegativeLog(), point.mixture
            self.counts = (options.prior or 1.0) - 1
            gradient = -(data.mass.sum() + self.counts * len(self.weights)) * point.gradient
        else:
            assert solution.gradient is not None
            self.lines, self.fitted = data.values.T, fitted.combined
            self.loss, self.y = loss_of(options), data.outcomes
            self.counts, gradient = 0.0, solution.gradient
        self.ridge = ridge_penalty(self.y, data.mass, options.ridge) if options.ridge else 0.0
        self.gradient = gradient if self.anchor is None else gradient - gradient[self.anchor]
        self.slopes = weighted(self.loss.slope(self.y, self.fitted), data.row_weights)
        self.pull = self._pull()
        self.rows, self.mass = self._representative_rows()
        self.is_sampled = len(self.rows) < data.n_counted_rows
        self._centre = np.zeros((len(self.weights), 1))
        if options.intercept:
            self._centre[:, 0] = self.lines_at(self.rows) @ self.mass / self.mass.sum()
        self.sample = self.lines_at(self.rows)
        bend = self.mass * self.loss.curvature(self.y[self.rows], self.fitted[self.rows])
        scaled = self.sample * np.sqrt(bend)
        self.data_hessian: Floats = scaled @ scaled.T
        # What lies twelve digits below a column's own size is rounding, not a difference.
        own = np.square(self.lines[:, self.rows]) @ bend
        self.sizes = np.sqrt(self.data_hessian.diagonal() + 1e-12 * own + np.finfo(float).tiny)

    def lines_at(self, rows: Indices) -> Floats:
        lines = self.lines[:, rows]
        if self.anchor is not None:
            lines -= lines[self.anchor].copy()
        return lines - self._centre if self.options.intercept else lines

    @cached_property
    def hessian(self) -> Floats:
        prior = self.counts / self.weights**2 if self.counts else np.zeros(len(self.weights))
        return self.data_hessian + np.diag(prior + 2 * self.ridge)

    def moves(self, models: Indices) -> Floats:
        """One column per model: a unit of weight given to it, within the total."""
        moves = np.zeros((len(self.weights), len(models)))
        moves[models, np.arange(len(models))] = 1.0
        if self.anchor is not None:
            moves[self.anchor] -= 1.0
        return moves

    def movable(self, models: Indices) -> Indices:
        return models if self.anchor is None else models[models != self.anchor]

    @cached_property
    def response(self) -> Floats:
        """The inverse Hessian on the free weights: how they answer a change in the gradient."""
        moves = self.moves(self.movable(np.flatnonzero(self.free)))
        hessian = moves.T @ self.hessian @ moves
        floor = self.sizes[self.movable(np.flatnonzero(self.free))] ** 2
        sizes = np.sqrt(np.maximum(hessian.diagonal(), floor).clip(1e-200))
        scaled = hessian / np.outer(sizes, sizes) + DAMPING * np.eye(len(sizes))
        moves /= sizes
        return np.asarray(moves @ np.linalg.solve(scaled, moves.T))

    def room(self, directions: Floats) -> Floats:
        """How far each column of `directions` goes before a weight turns negative."""
        if not self.constraint.nonnegative:
            return np.full(directions.shape[1], np.inf)
        room = np.full(directions.shape, np.inf)
        with np.errstate(over="ignore"):
            np.divide(self.weights[:, None], -directions, out=room, where=directions < -1e-12)
        return np.asarray(room.min(axis=0))

    def rise(self, steps: Floats) -> Floats:
        """The objective lost by each column of `steps`: exact, or to second order if sampled."""
        if self.is_sampled:
            return np.asarray(self.gradient @ steps + (steps * (self.hessian @ steps)).sum(0) / 2)
        y, fitted = self.y[self.rows], self.fitted[self.rows]
        losses = self.loss.value(y, fitted + steps.T @ self.sample) - self.loss.value(y, fitted)
        weights = self.weights[:, None]
        rise = losses @ self.mass + self.ridge * (steps * (2 * weights + steps)).sum(axis=0)
        if self.counts:
            rise -= self.counts * np.log((1 + steps / weights).clip(1e-300)).sum(axis=0)
        return np.asarray(rise)

    def _pull(self) -> Floats:
        """Roughly how hard each row pulls on the weights."""
        pull = np.abs(self.slopes)
        if self.data.y is None:
            return pull
        heaviest = np.argsort(-np.abs(self.weights))[:HEAVIEST_MODELS]
        origin = 0.0 if self.anchor is None else self.fitted
        if self.options.intercept:
            return pull * sum(np.abs(line - line.mean()) for line in self.lines[heaviest] - origin)
        return pull * sum(np.abs(self.lines[model] - origin) for model in heaviest)

    def _representative_rows(self) -> tuple[Indices, Floats]:
        """Rows, and the weight that each stands for."""
        mass, population = self.data.mass, self.data.n_counted_rows
        counted = None if self.data.row_weights is None else np.flatnonzero(mass)
        size = max(SAMPLED_ROWS, 3 * len(self.weights))
        if population <= size + EXTREME_ROWS:
            rows = np.arange(population) if counted is None else counted
            return rows, mass[rows]
        extreme = largest(self.pull, EXTREME_ROWS)
        extreme = extreme[mass[extreme] > 0]
        spread = evenly_spread(population, size)
        rest = np.setdiff1d(spread if counted is None else counted[spread], extreme, True)
        stands_for = (population - len(extreme)) / len(rest)
        return np.append(extreme, rest), np.append(mass[extreme], mass[rest] * stands_for)
