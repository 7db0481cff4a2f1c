"""The Poisson and gamma deviances, for counts and for positive amounts."""

from typing import ClassVar

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Mask
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import shared_among_copies
from stackledger.stacking.scoring_rules.rule import Optimum, ScoringRule, Terms
from stackledger.stacking.solvers.deviance import DevianceProblem


class Deviance(ScoringRule):
    constraints = ("simplex", "nonnegative")
    convex: ClassVar[bool]

    def second_derivative(self, y: Floats, fitted: Floats) -> Floats:
        return self.curvature(y, fitted)

    def solve(self, data: Dataset, terms: Terms) -> Optimum:
        impossible = (data.values.max(axis=1) == 0) & (data.outcomes > 0) & (data.mass > 0)
        if impossible.any():
            raise InvalidInputError(
                f"Every model predicts 0 for {data.describe_row(int(impossible.argmax()))}, where "
                "y is positive, so all weights have infinite deviance. Include a model that "
                "predicts more there, or choose another loss."
            )
        problem = DevianceProblem(data.values, data.outcomes, data.mass, self, terms.constraint)
        weights, iterations = problem.solve()
        weights = shared_among_copies(weights, data)
        gradient = data.mass * self.slope(data.outcomes, data.values @ weights) @ data.values
        return Optimum(weights, problem.certify(weights, iterations), gradient, None)


class Poisson(Deviance):
    name, label, domain = "poisson", "Poisson deviance", "nonnegative"
    convex, seconds = True, (2e-3, 6e-8)

    def loss(self, y: Floats, fitted: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            deviance = 2 * (np.where(y > 0, y * np.log(y / fitted), 0.0) - y + fitted)
        return np.where(fitted < 0, np.inf, deviance.clip(0))

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return 2 - 2 * _ratio(y, fitted)

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return 2 * _ratio(_ratio(y, fitted), fitted)

    def outside_domain(self, values: Floats) -> Mask:
        return values < 0


class Gamma(Deviance):
    name, label, domain = "gamma", "gamma deviance", "positive"
    convex, seconds = False, (8e-3, 2e-7)

    def loss(self, y: Floats, fitted: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = y / fitted
            return np.where(fitted > 0, 2 * (ratio - 1 - np.log(ratio)).clip(0), np.inf)

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return 2 * _ratio(1 - _ratio(y, fitted), fitted)

    def second_derivative(self, y: Floats, fitted: Floats) -> Floats:
        return (2 * _ratio(y, fitted) - 1) * self.curvature(y, fitted)

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return _ratio(np.full(len(y), 2.0), fitted**2)

    def outside_domain(self, values: Floats) -> Mask:
        return values <= 0


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """Zero where `bottom` is zero: at a finite loss, such a row has no count or no weight."""
    ratio: Floats = np.divide(top, bottom, out=np.zeros_like(bottom), where=bottom > 0)
    return ratio
