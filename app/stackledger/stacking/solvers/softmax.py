"""Minimise the log loss of softmax(b[k] + sum_j w[j] F[j, k, i]), plus a penalty.

That is penalties @ (x - centre)^2 / 2, where x is w followed by b. The classes share w, so there
are few unknowns, and Newton's method is quick.

The penalty makes the objective strongly convex, which turns its gradient into a bound on how much
lower it can go: the certificate.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stackledger.stacking import progress
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.parallel import gram, sum_over_blocks
from stackledger.stacking.solvers.certificate import RELATIVE_TOLERANCE, Certificate
from stackledger.stacking.solvers.quadratic import bounded_step

MOST_STEPS, MOST_HALVINGS = 200, 40
# No class gets a probability of exactly zero, however far behind it is.
LEAST_SCORE = -200.0


def softmax(scores: Floats) -> Floats:
    """Of classes x rows."""
    odds: Floats = scores - scores.max(axis=0)
    np.exp(odds.clip(LEAST_SCORE, None, out=odds), out=odds)
    odds /= odds.sum(axis=0)
    return odds


def log_loss(scores: Floats, observed: Indices, mass: Floats) -> tuple[float, Floats]:
    """The summed loss of scores, classes x rows, and the probabilities that they stand for."""
    chances, rows = softmax(scores), np.arange(len(observed))
    behind = scores.max(axis=0) - scores[observed, rows]
    return float(mass @ (behind - np.log(chances.max(axis=0)))), chances


def residuals(chances: Floats, observed: Indices, mass: Floats) -> Floats:
    """The derivative of the loss with respect to each score."""
    return np.asarray((chances - (np.arange(len(chances))[:, None] == observed)) * mass)


@dataclass(frozen=True, eq=False)
class SoftmaxProblem:
    """`features` gives F for a block of rows. `lowest` bounds x from below."""

    features: Callable[[slice], Floats]
    observed: Indices
    mass: Floats
    centre: Floats
    penalties: Floats
    lowest: Floats

    def solve(self, start: Floats | None = None) -> tuple[Floats, Certificate]:
        point, total = self.centre if start is None else start, float(self.mass.sum())
        loss, gradient, hessian = self._at(point)
        tolerance, steps = RELATIVE_TOLERANCE * total, 0
        while (gap := self._gap(point, gradient)) > tolerance / 4 and steps < MOST_STEPS:
            steps += 1
            progress.report()
            step = bounded_step(hessian / total, gradient / total, self.lowest - point)
            fall = float(gradient @ step)
            for length in 0.5 ** np.arange(MOST_HALVINGS):
                trial = np.maximum(point + length * step, self.lowest)
                found = self._at(trial)
                # Near the optimum the loss falls by less than its rounding.
                if found[0] <= loss + 1e-4 * length * fall + 1e-13 * (loss + total):
                    break
            point, (loss, gradient, hessian) = trial, found
        return point, Certificate(gap, tolerance, "duality_gap", steps)

    def _gap(self, point: Floats, gradient: Floats) -> float:
        """The objective lies above the parabola that has its slope and the penalty's curvature."""
        step = np.maximum(-gradient / self.penalties, self.lowest - point)
        return max(0.0, -float(step @ (gradient + self.penalties * step / 2)))

    def _at(self, point: Floats) -> tuple[float, Floats, Floats]:
        def terms(rows: slice) -> Floats:
            features, observed, mass = self.features(rows), self.observed[rows], self.mass[rows]
            n_shared = len(features)
            scores = np.tensordot(point[:n_shared], features, 1) + point[n_shared:, None]
            loss, chances = log_loss(scores, observed, mass)
            errors, spread = residuals(chances, observed, mass), chances * mass
            centred = features - np.einsum("jki,ki->ji", features, chances)[:, None]
            cross = np.einsum("jki,ki->jk", centred, spread)
            centred *= np.sqrt(spread)
            own = np.diag(spread.sum(axis=1)) - spread @ chances.T
            hessian = np.block([[gram(centred.reshape(n_shared, -1)), cross], [cross.T, own]])
            slopes = features.reshape(n_shared, -1) @ errors.ravel()
            return np.concatenate([[loss], slopes, errors.sum(axis=1), hessian.ravel()])

        size, away = len(point), point - self.centre
        sums = sum_over_blocks(terms, len(self.mass), self.features(slice(1)).size)
        return (
            float(sums[0] + self.penalties @ away**2 / 2),
            sums[1 : size + 1] + self.penalties * away,
            sums[size + 1 :].reshape(size, size) + np.diag(self.penalties),
        )
