"""Maximise sum_i r[i] log q[i] + sum_m c[m] log w[m] on the simplex, where q = P w.

Scale the row weights r and the prior's counts c to sum to 1, and let g be the gradient. Then w is
optimal exactly when g[m] = 1 where w[m] > 0, and g[m] <= 1 elsewhere; by Jensen's inequality no
weights score more than log(max g) above w, which is the certificate.

Minimising sum(w) minus the objective over w >= 0 has the same solution, so a Newton step is a
quadratic programme with bounds alone, whose zeros are exact. It involves only the working set: the
models with weight and the most promising of the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.solvers.certificate import RELATIVE_TOLERANCE, Certificate
from stackledger.stacking.solvers.densities import mixture_and_gradient, scaled_gram
from stackledger.stacking.solvers.quadratic import bounded_step

AIM = RELATIVE_TOLERANCE / 4
MOST_ITERATIONS = 300
SAMPLE_STRIDE, SAMPLE_RUN = 9, 16
FEWEST_SAMPLED_ROWS = 1500
SAMPLE_AIM = 1e-2
FIRST_WORKING_SET = 32
FEWEST_ENTRANTS = 12
# A Hessian is kept while it cuts the residual quickly and no step moves any q[i] by more than the
# patience. On a small problem a new one costs no more than the extra steps that an old one needs.
SLOW_PROGRESS = 0.2
LITTLE_PATIENCE, MUCH_PATIENCE = 0.01, 1.0
SMALL_PROBLEM_CELLS = 50_000
# Between these residuals, a pass reads only the models that are in or close to it.
SETTLED, LIKELY_LAST = 0.05, 300 * AIM


class Point(NamedTuple):
    """Weights, the relative mixture density of each row, and g: 0 for a model not `watched`."""

    weights: Floats
    mixture: Floats
    gradient: Floats
    watched: Indices | None

    @property
    def residual(self) -> float:
        return float(kkt_residual(self.weights, self.gradient))


def kkt_residual(weights: Floats, gradient: Floats) -> Floats:
    """The largest violation of the optimality conditions, along the last axis."""
    excess = gradient - 1
    residual: Floats = np.maximum.reduce(np.abs(excess, out=excess, where=weights > 0), axis=-1)
    return residual


class LogScoreProblem:
    def __init__(
        self, relative: Floats, row_weights: Floats | None, counts: Floats | None = None
    ) -> None:
        self.relative = relative
        self.n_models, self.n_rows = relative.shape
        mass = self.n_rows if row_weights is None else float(row_weights.sum())
        self.total = mass if counts is None else mass + float(counts.sum())
        self.shares = (
            np.full(self.n_rows, 1 / self.total)
            if row_weights is None
            else row_weights / self.total
        )
        self.root_shares = 1 / math.sqrt(self.total) if row_weights is None else self.shares**0.5
        self.weightless = None if row_weights is None or row_weights.all() else row_weights == 0
        self.prior = counts / self.total if counts is not None and counts.any() else None
        self.is_small = relative.size < SMALL_PROBLEM_CELLS
        self.patience = LITTLE_PATIENCE if self.is_small else MUCH_PATIENCE
        self.iterations = 0

    def solve(self, start: Floats | None = None, aim: float = AIM) -> Point:
        point = self._covering(self._start() if start is None else start)
        working: Indices = np.arange(0)
        hessian, residual = None, point.residual
        while residual > aim and self.iterations < MOST_ITERATIONS:
            self.iterations += 1
            if residual > 1:
                # Newton only doubles a weight that is far too small; EM scales it in one step.
                point, hessian = self.at(point.weights * point.gradient), None
            if hessian is None or self._has_outside_violator(point, working, aim):
                working = self._working_set(point, residual)
                hessian = scaled_gram(self.relative, working, self.root_shares / point.mixture)
            before, previous = point, residual
            step = self._newton_step(point, working, hessian)
            point, moved = self._advance(point, step, self._watched(point, step, residual, aim))
            residual = point.residual
            if moved > self.patience or residual > previous * SLOW_PROGRESS:
                hessian = None
            elif residual > aim and not self.is_small and self.prior is None:
                hessian = _secant_update(hessian, before, point, working)
            if point.watched is not None and (residual <= aim or hessian is None):
                point = self.at(point.weights)
                residual = point.residual
        return point if point.watched is None else self.at(point.weights)

    def at(self, weights: Floats, watched: Indices | None = None) -> Point:
        weights = weights / weights.sum()
        mixture, gradient = mixture_and_gradient(self.relative, self.shares, weights, watched)
        if watched is not None:
            gradient = np.bincount(watched, gradient, self.n_models).astype(np.float64)
        if self.prior is not None:
            gradient += self._prior_pull(weights)
        return Point(weights, mixture, gradient, watched)

    def certify(self, point: Point) -> Certificate:
        gap = self.total * math.log(max(point.gradient.max(), 1.0))
        return Certificate(gap, RELATIVE_TOLERANCE * self.total, "duality_gap", self.iterations)

    def _prior_pull(self, weights: Floats) -> Floats:
        assert self.prior is not None
        return self.prior / np.where(self.prior > 0, weights, 1.0)

    def _start(self) -> Floats:
        weights = np.full(self.n_models, 1 / self.n_models)
        if self.n_rows >= SAMPLE_STRIDE * max(FEWEST_SAMPLED_ROWS, 4 * self.n_models):
            shares = _sample(self.shares) * SAMPLE_STRIDE
            if shares.any():
                sample = LogScoreProblem(_sample(self.relative), shares, self.prior)
                return sample.solve(aim=SAMPLE_AIM).weights
        if self.n_models <= FIRST_WORKING_SET:
            # One EM step, overshot: it costs a fifth of a Newton step, and usually saves one.
            return np.asarray(weights * self.at(weights).gradient ** 3)
        for _ in range(5):
            weights = weights * self.at(weights).gradient
        weights[np.argsort(-weights)[FIRST_WORKING_SET:]] = 0.0
        return weights

    def _covering(self, weights: Floats) -> Point:
        """A start may lack the only model that covers a rare row. At the optimum every q[i] is at
        least the row's share, so a row below that hands its share to its best model."""
        if self.prior is not None:
            weights = np.maximum(weights, self.prior)
        point = self.at(weights)
        if point.gradient.max() <= 2:
            return point
        starved = np.flatnonzero(point.mixture < self.shares)
        if not len(starved):
            return point
        best = self.relative[:, starved].argmax(axis=0)
        return self.at(point.weights + np.bincount(best, self.shares[starved], self.n_models))

    def _working_set(self, point: Point, residual: float) -> Indices:
        if self.n_models <= FEWEST_ENTRANTS:
            return np.arange(self.n_models)
        chosen = point.weights > 0
        # Models that are close to entering come too, to save a new Hessian when they do.
        entrants = np.flatnonzero(~chosen & (point.gradient > 1 - residual))
        room = max(FEWEST_ENTRANTS, int(chosen.sum()))
        chosen[entrants[np.argsort(-point.gradient[entrants])[:room]]] = True
        return np.flatnonzero(chosen)

    def _has_outside_violator(self, point: Point, working: Indices, aim: float) -> bool:
        if len(working) == self.n_models:
            return False
        violators = point.gradient > 1 + aim
        violators[working] = False
        return bool(violators.any())

    def _newton_step(self, point: Point, working: Indices, hessian: Floats) -> Floats:
        weights, slope = point.weights[working], 1 - point.gradient[working]
        lowest = -weights
        if self.prior is not None:
            # Where a weak prior is all that holds a weight up, the true curvature would send it
            # below zero. The slope of the data's part instead lands on its optimum.
            held, pull = self.prior[working] > 0, self._prior_pull(point.weights)[working]
            bend = np.divide(pull + slope.clip(0), weights, out=np.zeros(len(held)), where=held)
            hessian = hessian + np.diag(bend)
            lowest[held] *= 0.9
        step = np.zeros(self.n_models)
        step[working] = bounded_step(hessian, slope, lowest)
        return step

    def _watched(self, point: Point, step: Floats, residual: float, aim: float) -> Indices | None:
        """The models that the next pass must read, where leaving out the others saves time.

        None, for all, also when the pass is likely to be the last, which has to read all.
        """
        if self.is_small or not max(aim, LIKELY_LAST) < residual < SETTLED:
            return None
        watched = np.flatnonzero((point.weights + step > 0) | (point.gradient > 1 - 3 * residual))
        return watched if 2 * len(watched) <= self.n_models else None

    def _advance(self, point: Point, step: Floats, watched: Indices | None) -> tuple[Point, float]:
        """The next point, and a bound on the share by which any q[i] moved."""
        target = point.weights + step
        if not np.count_nonzero(np.abs(step) > self.patience / 3 * point.weights):
            return self.at(target, watched), self.patience
        scale = float(target.sum())
        if scale > 0:
            trial = self.at(target, watched)
            ratio = trial.mixture / point.mixture
        else:
            trial, ratio = point, np.ones(self.n_rows)
        if self.weightless is not None:
            ratio[self.weightless] = 1.0
        least, most = float(ratio[ratio.argmin()]), float(ratio[ratio.argmax()])
        # If no q[i] halves, the full step provably descends. So no line search is run near the
        # optimum, where rounding would defeat it.
        if least * scale >= 0.5 and (
            self.prior is None or self._prior_change(point, step).min() > -0.5
        ):
            return trial, max(1 - least, most - 1)
        length = self._step_length(point, step, ratio * scale - 1)
        return (trial if length == 1 else self.at(point.weights + length * step)), math.inf

    def _prior_change(self, point: Point, step: Floats) -> Floats:
        assert self.prior is not None
        change: Floats = np.divide(
            step, point.weights, out=np.zeros(self.n_models), where=self.prior > 0
        )
        return change

    def _step_length(self, point: Point, step: Floats, change: Floats) -> float:
        """Backtrack from the longest step that leaves each q[i] a tenth of its value."""
        shares = self.shares
        if self.prior is not None:
            shares = np.concatenate([shares, self.prior])
            change = np.concatenate([change, self._prior_change(point, step)])
        growth, slope = float(step.sum()), float((1 - point.gradient) @ step)
        length = 0.9 / max(0.9, -float(change.min()) - 1e-12)
        for _ in range(30):
            descent = length * growth - shares @ np.log1p(length * change)
            if descent <= 1e-4 * length * slope + 1e-15:
                break
            length /= 2
        return length


def _sample(values: Floats) -> Floats:
    """One part in SAMPLE_STRIDE of the last axis, in short runs, which are cheaper to read."""
    *lead, length = values.shape
    period = SAMPLE_STRIDE * SAMPLE_RUN
    runs = values[..., : length - length % period].reshape(*lead, -1, period)
    return runs[..., :SAMPLE_RUN].reshape(*lead, -1)


def _secant_update(hessian: Floats, before: Point, after: Point, working: Indices) -> Floats:
    """BFGS: correct the Hessian along the last step, from the change in the gradient."""
    step = (after.weights - before.weights)[working]
    seen, expected = (before.gradient - after.gradient)[working], hessian @ step
    # The change is known only for models that were watched both times.
    seen = np.where((before.gradient * after.gradient)[working] > 0, seen, expected)
    seen_bend, expected_bend = seen @ step, expected @ step
    # Between near-duplicate models both are mostly rounding.
    if not 1e-8 * (step @ step) < expected_bend / 4 < seen_bend < 4 * expected_bend:
        return hessian
    return np.asarray(
        hessian + np.outer(seen, seen / seen_bend) - np.outer(expected, expected / expected_bend)
    )
