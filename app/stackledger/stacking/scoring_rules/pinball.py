"""Absolute error and the pinball loss, which a linear programme minimises."""

from abc import abstractmethod

import numpy as np
from pydantic import Field

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import shared_among_copies
from stackledger.stacking.scoring_rules.rule import Optimum, ScoringRule, Terms
from stackledger.stacking.solvers.pinball import PinballProblem


class PiecewiseLinear(ScoringRule):
    seconds, can_tie = (4e-3, 5e-7), True

    @property
    @abstractmethod
    def costs(self) -> tuple[float, float]:
        """For each unit that a prediction is too low, and too high."""

    def solve(self, data: Dataset, terms: Terms) -> Optimum:
        programme = PinballProblem(data.values, data.outcomes, data.mass, self, terms.constraint)
        weights, duals, rounds = programme.solve()
        weights = shared_among_copies(weights, data)
        certificate = programme.certify(weights, duals, rounds)
        return Optimum(weights, certificate, -duals @ data.values, None)

    def loss(self, y: Floats, fitted: Floats) -> Floats:
        error = y - fitted
        return np.maximum(self.costs[0] * error, -self.costs[1] * error)

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return np.where(y > fitted, -self.costs[0], self.costs[1])

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        # In expectation, the jump in slope times the density of the errors at zero.
        share = min(0.5, 1.5 * len(y) ** (-1 / 3))
        distance = np.abs(y - fitted)
        width = float(np.quantile(distance, share) or distance.mean() or 1.0)
        return np.full(len(y), sum(self.costs) * share / (2 * width))


class Absolute(PiecewiseLinear):
    name, label = "absolute", "absolute error"

    @property
    def costs(self) -> tuple[float, float]:
        return 1.0, 1.0


class Pinball(PiecewiseLinear):
    name, label = "pinball", "pinball loss"

    quantile: float = Field(gt=0, lt=1, description="For loss=pinball: a level between 0 and 1.")

    @property
    def costs(self) -> tuple[float, float]:
        return self.quantile, 1 - self.quantile

    def metrics(self, test: Dataset, combined: Floats) -> dict[str, float]:
        below = float(np.average(test.outcomes <= combined, weights=test.mass))
        return {"share_below": below, **(super().metrics(test, combined) or {})}
