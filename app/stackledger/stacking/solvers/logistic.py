"""Minimise the log loss of softmax(offsets + A x), plus penalty |A|^2 / 2, for a matrix A."""

import numpy as np
import scipy

from stackledger.stacking import progress
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.parallel import gram, sum_over_blocks
from stackledger.stacking.solvers.softmax import log_loss, residuals, softmax

MOST_STEPS = 300
# Of the gradient where the curvature is about 1, so in standard errors of the coefficients.
CLOSE_ENOUGH = 0.01


class LogisticProblem:
    """`lines` is features x rows, and `offsets` classes x rows.

    There are too many unknowns for Newton steps. The models' probabilities are nearly collinear,
    so L-BFGS works along the axes of their covariance, each scaled by its curvature.
    """

    def __init__(self, lines: Floats, offsets: Floats, observed: Indices, mass: Floats) -> None:
        self.lines, self.offsets, self.observed, self.mass = lines, offsets, observed, mass
        chances = softmax(offsets)
        root = np.sqrt(mass * (chances * (1 - chances)).mean(axis=0))
        products = sum_over_blocks(lambda rows: gram(lines[:, rows] * root[rows]), *lines.T.shape)
        self.bends, self.axes = np.linalg.eigh(products)

    def solve(self, penalty: float, start: Floats) -> Floats:
        """A, classes x features."""
        sizes = np.sqrt(self.bends.clip(0) + penalty)
        basis = (self.axes / sizes).T

        def objective(scaled: Floats) -> tuple[float, Floats]:
            progress.report()
            matrix = scaled.reshape(start.shape) @ basis

            def terms(rows: slice) -> Floats:
                lines, observed, mass = self.lines[:, rows], self.observed[rows], self.mass[rows]
                loss, chances = log_loss(self.offsets[:, rows] + matrix @ lines, observed, mass)
                return np.append(loss, residuals(chances, observed, mass) @ lines.T)

            sums = sum_over_blocks(terms, *self.lines.T.shape)
            gradient = sums[1:].reshape(start.shape) + penalty * matrix
            return sums[0] + penalty * np.square(matrix).sum() / 2, (gradient @ basis.T).ravel()

        found = scipy.optimize.minimize(
            objective,
            (start @ self.axes * sizes).ravel(),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": MOST_STEPS, "gtol": CLOSE_ENOUGH, "ftol": 1e-12},
        )
        return np.asarray(found.x.reshape(start.shape) @ basis)
