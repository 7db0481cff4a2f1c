"""Squared error."""

from dataclasses import dataclass

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import shared_among_copies
from stackledger.stacking.parallel import BLOCK_CELLS
from stackledger.stacking.scoring_rules.rule import Optimum, ScoringRule, Terms
from stackledger.stacking.solvers.least_squares import Triangle, compress, constrained_least_squares


@dataclass(frozen=True, eq=False)
class LeastSquares(Optimum):
    triangle: Triangle

    def baselines(self, data: Dataset) -> tuple[Floats | None, float | None]:
        # On few rows the passes are free, and give the very digits that an evaluation would.
        if data.values.size <= BLOCK_CELLS:
            return None, None
        n_models = len(data.models)
        totals = self.triangle.squared_errors(np.c_[np.eye(n_models), [1 / n_models] * n_models])
        return totals[:-1], float(totals[-1])


class Squared(ScoringRule):
    name, label, seconds, is_quadratic = "squared", "squared error", (3e-4, 8e-9), True

    def solve(self, data: Dataset, terms: Terms) -> Optimum:
        arrays = data.values, data.outcomes, data.mass
        triangle = compress(*arrays, centred=terms.intercept, ridge=terms.ridge)
        weights = constrained_least_squares(triangle.matrix, triangle.target, terms.constraint)
        weights = shared_among_copies(weights, data)
        intercept = triangle.intercept(weights) if terms.intercept else None
        certificate = triangle.certify(weights, terms.constraint)
        return LeastSquares(weights, certificate, triangle.gradient(weights), intercept, triangle)

    def loss(self, y: Floats, fitted: Floats) -> Floats:
        error = fitted - y
        return np.square(error, out=error)

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return 2 * (fitted - y)

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return np.full(len(y), 2.0)
