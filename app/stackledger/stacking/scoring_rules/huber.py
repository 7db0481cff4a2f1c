"""The Huber loss: half the squared error up to `delta`, and linear beyond it."""

import numpy as np
from pydantic import Field

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import shared_among_copies
from stackledger.stacking.scoring_rules.rule import Optimum, ScoringRule, Terms
from stackledger.stacking.solvers.certificate import RELATIVE_TOLERANCE, Certificate
from stackledger.stacking.solvers.constraints import Constraint
from stackledger.stacking.solvers.least_squares import compress, constrained_least_squares

MOST_STEPS, AIM, LEAST_DELTA = 200, RELATIVE_TOLERANCE / 4, 1e-10
# The curvature lent to a row beyond delta, as a share of that of the parabola above its loss.
# It keeps a step finite where few rows are within delta, and shrinks as the steps succeed.
MOST_LENT, LEAST_LENT = 1.0, 1e-5


class Huber(ScoringRule):
    name, label, seconds, can_tie = "huber", "Huber loss", (3e-3, 1e-7), True

    delta: float = Field(
        default=1.0, gt=0, le=1e100, description="For loss=huber: the error where it turns linear."
    )

    def loss(self, y: Floats, fitted: Floats) -> Floats:
        size = np.abs(fitted - y)
        inner = np.minimum(size, self.delta)
        return np.asarray(inner * (size - inner / 2))

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return np.clip(fitted - y, -self.delta, self.delta)

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return np.full(len(y), max(np.mean(np.abs(fitted - y) <= self.delta), 1 / len(y)))

    def solve(self, data: Dataset, terms: Terms) -> Optimum:
        """Newton steps from least squares. Once the rows within delta are known, one is exact."""
        constraint, lent, before, steps = terms.constraint, MOST_LENT, np.inf, 0
        if self.delta < LEAST_DELTA * np.median(np.abs(data.outcomes[data.mass > 0])):
            raise InvalidInputError(
                "`delta` is lost in y's rounding. Raise it, or use loss=absolute."
            )
        weights = _least_squares(data, data.outcomes, data.mass, constraint)
        while (steps := steps + 1) < MOST_STEPS:
            fitted = data.values @ weights
            # Where y is far from zero, the gradient looks small well before the loss stops falling.
            is_falling = (total := float(data.mass @ self.loss(data.outcomes, fitted))) < before
            if not is_falling and self._optimality(data, weights, constraint)[1] < AIM:
                break
            slopes, errors = self.slope(data.outcomes, fitted), np.abs(fitted - data.outcomes)
            sizes = errors.clip(self.delta, 1e3 * (self.delta + np.median(errors)))
            bend = np.where(errors <= self.delta, 1.0, lent * self.delta / sizes)
            target = _least_squares(data, fitted - slopes / bend, data.mass * bend, constraint)
            share = self._best_share(data, fitted, data.values @ (target - weights))
            weights = target if share == 1 else weights + share * (target - weights)
            lent = float(np.clip(lent * (0.1 if share > 0.5 else 4), LEAST_LENT, MOST_LENT))
            before = min(before, total)
        weights = shared_among_copies(weights, data)
        gradient, gap = self._optimality(data, weights, constraint)
        certificate = Certificate(gap, RELATIVE_TOLERANCE, "kkt_residual", steps)
        return Optimum(weights, certificate, gradient, None)

    def _optimality(
        self, data: Dataset, weights: Floats, limits: Constraint
    ) -> tuple[Floats, float]:
        """A slope is at most delta, and carries the rounding of the prediction that it is from."""
        gradient = data.mass * self.slope(data.outcomes, data.values @ weights) @ data.values
        terms = sum(np.abs(w * column) for w, column in zip(weights, data.values.T, strict=True))
        pulls = data.mass * (np.minimum(terms + np.abs(data.outcomes), self.delta) + 1e-5 * terms)
        sizes = np.array([pulls @ np.abs(column) for column in data.values.T])
        return gradient, limits.residual(weights, gradient, sizes)

    def _best_share(self, data: Dataset, fitted: Floats, change: Floats) -> float:
        """Of the step, by bisection: the loss is convex along it."""
        pull = data.mass * change

        def is_falling(share: float) -> bool:
            return bool(pull @ self.slope(data.outcomes, fitted + share * change) <= 0)

        low, high = 0.0, 1.0
        if is_falling(1 - 1e-6) or not is_falling(0):  # The latter by rounding, at the optimum.
            return 1.0
        while high - low > 1e-4 * high > 1e-20:
            middle = (low + high) / 2
            low, high = (middle, high) if is_falling(middle) else (low, middle)
        return high


def _least_squares(data: Dataset, y: Floats, mass: Floats, constraint: Constraint) -> Floats:
    triangle = compress(data.values, y, mass, centred=False, ridge=0.0)
    return constrained_least_squares(triangle.matrix, triangle.target, constraint)
