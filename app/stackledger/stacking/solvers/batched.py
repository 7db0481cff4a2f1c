"""Many reweightings of one log-score problem, by Newton steps taken together.

A bootstrap's replicates share their densities and a good start, so one matrix product serves them
all. There is no line search: the few that do not reach the certificate go to the main solver.
"""

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.solvers.log_score import AIM, LogScoreProblem, kkt_residual
from stackledger.stacking.solvers.quadratic import bounded_steps

MOST_MODELS = 32
MOST_PRODUCT_CELLS = 2**23
MOST_ITERATIONS = 16
# A Hessian taken this close to the optimum serves for the remaining steps.
CLOSE = 2e-3


class Reweightings:
    def __init__(self, relative: Floats, start: Floats) -> None:
        self.relative, self.start = relative, start
        first, second = np.triu_indices(len(start))
        self._products = None
        if self.is_batched(*relative.shape):
            self._products = relative[first] * relative[second]
            self._pair = np.empty((len(start), len(start)), dtype=np.intp)
            self._pair[first, second] = self._pair[second, first] = np.arange(len(first))

    @staticmethod
    def is_batched(n_models: int, n_rows: int) -> bool:
        return n_models <= MOST_MODELS and n_rows * n_models**2 / 2 <= MOST_PRODUCT_CELLS

    def solve(self, row_weights: Floats) -> Floats:
        """The certified weights for each line of row weights."""
        weights = np.full((len(row_weights), len(self.start)), np.nan)
        if self._products is not None:
            with np.errstate(all="ignore"):
                self._iterate(row_weights / row_weights.sum(axis=1, keepdims=True), weights)
        for line in np.flatnonzero(np.isnan(weights[:, 0])):
            problem = LogScoreProblem(self.relative, row_weights[line])
            point = problem.solve(self.start)
            problem.certify(point)
            weights[line] = point.weights
        return weights

    def _iterate(self, shares: Floats, solved: Floats) -> None:
        assert self._products is not None
        lines, weights = np.arange(len(shares)), np.tile(self.start, (len(shares), 1))
        mixture, work = weights @ self.relative, np.empty_like(shares)
        hessians = np.empty((len(shares), *self._pair.shape))
        for iteration in range(MOST_ITERATIONS):
            gradients = np.divide(shares, mixture, out=work) @ self.relative.T
            residuals = kkt_residual(weights, gradients)
            solved[lines[residuals <= AIM]] = weights[residuals <= AIM]
            going = (residuals > AIM) & (residuals < 1e6)
            if not going.any():
                return
            if 4 * going.sum() <= 3 * len(going) or not (residuals < 1e6).all():
                lines, weights, residuals = lines[going], weights[going], residuals[going]
                gradients, hessians = gradients[going], hessians[going]
                shares, mixture, work = shares[going], mixture[going], work[going]
            is_far = residuals.max() > CLOSE
            if is_far or iteration < 2 or iteration % 4 == 0:
                hessians = (np.divide(work, mixture, out=work) @ self._products.T)[:, self._pair]
            steps = bounded_steps(hessians, 1 - gradients, -weights)
            if is_far:
                # As in the main solver, no row's density may collapse in one step.
                change = np.divide(np.matmul(steps, self.relative, out=work), mixture, out=work)
                if change.min() < -0.8:
                    steps *= 0.8 / (-change * (shares > 0)).max(axis=1, keepdims=True).clip(0.8)
            weights = (weights + steps).clip(0)
            weights /= weights.sum(axis=1, keepdims=True)
            np.matmul(weights, self.relative, out=mixture)
