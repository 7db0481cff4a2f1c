"""Minimise a Poisson or gamma deviance over nonnegative weights, by damped Newton steps."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.dataset import weighted
from stackledger.stacking.parallel import sum_over_blocks
from stackledger.stacking.solvers.certificate import RELATIVE_TOLERANCE, Certificate
from stackledger.stacking.solvers.constraints import Constraint
from stackledger.stacking.solvers.least_squares import constrained_least_squares

if TYPE_CHECKING:
    from stackledger.stacking.scoring_rules.deviance import Deviance

AIM = 1e-12
MOST_ITERATIONS = 200
EXTRA_STARTS = 3


@dataclass(frozen=True, eq=False)
class DevianceProblem:
    values: Floats
    y: Floats
    mass: Floats
    rule: "Deviance"
    constraint: Constraint

    def solve(self) -> tuple[Floats, int]:
        """The weights, and the number of steps taken."""
        n_models = self.values.shape[1]
        starts = [np.full(n_models, 1 / n_models)]
        if not self.rule.convex:
            # There can be several minima. Starting from the best models too, none of them wins.
            alone = [self._objective(self._rescaled(column) * column) for column in self.values.T]
            starts += list(np.eye(n_models)[np.argsort(alone)[:EXTRA_STARTS]])
        ends = [self._descend(start * self._rescaled(self.values @ start)) for start in starts]
        return min(ends, key=lambda end: self._objective(self.values @ end[0]))

    def certify(self, weights: Floats, iterations: int) -> Certificate:
        _, residual = self._optimality(weights, self.values @ weights)
        certificate = Certificate(residual, RELATIVE_TOLERANCE, "kkt_residual", iterations)
        return certificate if self.rule.convex else replace(certificate, scope="local")

    def _objective(self, fitted: Floats) -> float:
        return float(weighted(self.rule.loss(self.y, fitted), self.mass).sum())

    def _pull_down(self, fitted: Floats) -> Floats:
        """The slope that each row would have if its outcome were zero."""
        return self.mass * self.rule.slope(np.zeros(len(fitted)), fitted)

    def _rescaled(self, fitted: Floats) -> float:
        """The best multiple of these predictions, where the total is free."""
        if self.constraint.total is not None:
            return 1.0
        pull = self._pull_down(fitted)
        return float(pull @ self.y / (pull @ fitted or 1.0))

    def _optimality(self, weights: Floats, fitted: Floats) -> tuple[Floats, float]:
        slopes = np.stack([self.mass * self.rule.slope(self.y, fitted), self._pull_down(fitted)])
        gradient, sizes = slopes @ self.values
        # Each entry is a difference of two sums: `sizes` less the pull of the outcomes.
        sizes = np.maximum(sizes, sizes - gradient)
        reduced = self.constraint.reduced_gradient(weights, gradient, sizes)
        return reduced, self.constraint.residual(weights, gradient, sizes)

    def _descend(self, weights: Floats) -> tuple[Floats, int]:
        previous = np.inf
        for iteration in range(MOST_ITERATIONS):
            fitted = self.values @ weights
            gradient, residual = self._optimality(weights, fitted)
            if residual <= AIM or previous / 2 < residual <= RELATIVE_TOLERANCE / 4:
                return weights, iteration
            previous = residual
            working = np.flatnonzero((weights > 0) | (gradient < 0))
            step = -weights
            step[working] += self._newton_target(
                weights[working], gradient[working], working, fitted
            )
            weights = weights + self._step_length(fitted, step, float(gradient @ step)) * step
        return weights, MOST_ITERATIONS

    def _newton_target(
        self, weights: Floats, gradient: Floats, working: Indices, fitted: Floats
    ) -> Floats:
        bend = self.mass * self.rule.second_derivative(self.y, fitted)

        def product(rows: slice) -> Floats:
            lines = self.values.T[working, rows]
            return (lines * bend[rows]) @ lines.T

        hessian = sum_over_blocks(product, len(fitted), len(working))
        sizes = np.abs(hessian.diagonal())
        if not sizes.any():
            sizes = np.full(len(sizes), np.abs(gradient).max())
        if self.constraint.total is not None:
            # This changes nothing on the simplex, and hides negative curvature that leaves it.
            hessian += 10 * sizes @ weights**2
        norms = np.sqrt(np.maximum(np.abs(hessian.diagonal()), 1e-12 * sizes @ weights**2))
        eigenvalues, vectors = np.linalg.eigh(hessian / np.outer(norms, norms))
        roots = np.sqrt(np.maximum(np.abs(eigenvalues), 1e-9))
        matrix = roots[:, None] * vectors.T * norms
        target = matrix @ weights - vectors.T @ (gradient / norms) / roots
        return constrained_least_squares(matrix, target, self.constraint)

    def _step_length(self, fitted: Floats, step: Floats, slope: float) -> float:
        """Backtrack from the longest step that leaves each prediction of a count a tenth."""
        change = self.values @ step
        counted = (self.y > 0) & (self.mass > 0)
        fall = float((-change[counted] / fitted[counted]).max(initial=0))
        length, before = 0.9 / max(0.9, fall), self._objective(fitted)
        rounding = 1e-13 * (before + self._pull_down(fitted) @ fitted)
        for _ in range(40):
            after = self._objective((fitted + length * change).clip(0))
            if after <= before + 1e-4 * length * slope + rounding:
                break
            length /= 2
        return length
