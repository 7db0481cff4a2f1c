"""Minimise a pinball or absolute loss under a constraint, through the dual linear programme.

The dual has a bounded variable a[i] per row and only one constraint per model, and the weights are
its multipliers. A row that is clearly above or below the fit has a[i] at a known bound. So a large
problem is first solved on a sample, only the rows near that fit stay in the programme, and any
other row that turns out to be on the wrong side joins them (Portnoy and Koenker's preprocessing).
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import scipy

from stackledger.errors import NotCertifiedError
from stackledger.stacking.arrays import Floats, Mask
from stackledger.stacking.solvers.certificate import RELATIVE_TOLERANCE, Certificate
from stackledger.stacking.solvers.constraints import Constraint

if TYPE_CHECKING:
    from stackledger.stacking.scoring_rules.pinball import PiecewiseLinear

SOLVED_WHOLE = 3000
SAMPLE_STRIDE = 7
FINEST_TOLERANCE = 1e-10  # The least that HiGHS accepts.


@dataclass(frozen=True, eq=False)
class PinballProblem:
    values: Floats
    y: Floats
    mass: Floats
    rule: "PiecewiseLinear"
    constraint: Constraint

    def solve(self) -> tuple[Floats, Floats, int]:
        """The weights, the dual variables, and the number of programmes solved."""
        counted = self.mass > 0
        n_rows, n_models = int(counted.sum()), self.values.shape[1]
        errors, distance, band = np.zeros(len(counted)), np.zeros(len(counted)), n_rows
        if n_rows > max(SOLVED_WHOLE, 50 * n_models):
            rows = np.flatnonzero(counted)[::SAMPLE_STRIDE]
            sample = replace(self, values=self.values[rows], y=self.y[rows], mass=self.mass[rows])
            start = sample.solve()[0]
            fitted = self.values @ start
            errors = self.y - fitted
            # The fit can move furthest in the rows where the models disagree most.
            spread = np.zeros(len(fitted))
            for column in self.values.T:
                spread += (column - fitted) ** 2
            distance = np.abs(errors) / np.sqrt(spread + (1e-3 * spread.mean() or 1.0))
            band = int(4 * np.sqrt(SAMPLE_STRIDE * n_rows * np.count_nonzero(start))) + 500
        distance[~counted] = np.inf
        nearest, undecided = np.argsort(distance), np.zeros(len(counted), dtype=bool)
        duals = -self.mass * self.rule.slope(errors, np.zeros(len(errors)))
        rounds = 0
        while True:
            rounds += 1
            undecided[nearest[: min(band, n_rows)]] = True
            weights = self._solve_dual(undecided, duals)
            if weights is None and band >= n_rows:
                raise NotCertifiedError(
                    "The linear programme could not be solved. Look for values of extreme size."
                )
            if weights is not None:
                wrong_side = ~undecided & (duals * (self.y - self.values @ weights) < 0)
                if not wrong_side.any():
                    return weights, duals, rounds
                if wrong_side.sum() <= band:
                    undecided |= wrong_side
                    continue
            band *= 2

    def certify(self, weights: Floats, duals: Floats, rounds: int) -> Certificate:
        fitted = self.values @ weights
        objective = float(self.mass @ self.rule.loss(self.y, fitted))
        gradient = -duals @ self.values
        sizes = np.array([self.mass @ np.abs(column) for column in self.values.T])
        # The gap bounds nothing unless the dual variables are feasible.
        infeasibility = self.constraint.residual(weights, gradient, sizes)
        Certificate(infeasibility, RELATIVE_TOLERANCE, "kkt_residual", rounds)
        slack = weights @ self.constraint.reduced_gradient(weights, gradient, sizes)
        gap = abs(objective - duals @ (self.y - fitted)) + abs(slack)
        rounding = FINEST_TOLERANCE * (self.mass @ np.abs(self.y) + sizes @ np.abs(weights))
        tolerance = RELATIVE_TOLERANCE * objective + rounding
        return Certificate(float(gap), float(tolerance), "duality_gap", rounds)

    def _solve_dual(self, undecided: Mask, duals: Floats) -> Floats | None:
        """Fill in `duals` for the undecided rows. None if the others leave no feasible point."""
        total, nonnegative = self.constraint.total, self.constraint.nonnegative
        lines, y, mass = self.values.T[:, undecided], self.y[undecided], self.mass[undecided]
        unit = mass.mean()
        decided = np.where(undecided, 0.0, duals / unit) @ self.values
        if total is not None:
            # What all models share cancels under a fixed total, and would swamp the tolerances.
            shared = int(np.abs(lines - y).sum(axis=1).argmin())
            lines, y, decided = (
                lines - lines[shared],
                y - total * lines[shared],
                decided - decided[shared],
            )
        # HiGHS takes a tiny coefficient for zero, so the scales must stay close to each other.
        norms = np.abs(lines).mean(axis=1)
        scale = max(np.abs(y).mean(), 1e-6 * np.median(norms)) or norms.max() or 1.0
        norms[norms == 0] = scale
        if nonnegative and total is not None:
            norms = np.maximum(norms, 1e-3 * scale)
        # The programme's multipliers are the weights in this basis.
        basis = np.diag(1 / norms)
        if not nonnegative:
            basis = _orthonormal_basis(lines, np.abs(self.values[undecided]).mean(axis=0), norms)
        matrix, limits, cost = basis.T @ lines, -decided @ basis, -y / scale
        bounds = np.outer(mass / unit, [-self.rule.costs[1], self.rule.costs[0]])
        if nonnegative and total is not None:
            matrix = np.column_stack([matrix, scale / norms])
            cost, bounds = np.append(cost, -total), np.vstack([bounds, [-np.inf, np.inf]])
        if (solution := linear_programme(cost, matrix, limits, bounds, nonnegative)) is None:
            return None
        variables, multipliers = solution
        duals[undecided] = unit * variables.clip(*bounds.T)[: len(y)]
        weights: Floats = -scale * basis @ multipliers
        if nonnegative:
            weights[multipliers > -1e-14] = 0.0  # A degenerate vertex, up to rounding.
        if total is not None:
            weights[weights.argmax() if nonnegative else shared] += total - weights.sum()
        return weights + 0.0


def _orthonormal_basis(lines: Floats, sizes: Floats, norms: Floats) -> Floats:
    """Combinations of the models that are orthonormal, since near copies defeat the simplex method.

    Differences that are lost in the rounding of columns of these `sizes` are left out.
    """
    norms = np.maximum(norms, 1e-4 * sizes)
    left, singular, _ = np.linalg.svd(lines / norms[:, None], full_matrices=False)
    singular /= np.sqrt(lines.shape[1])
    kept = singular > FINEST_TOLERANCE
    return np.asarray(left[:, kept] / singular[kept] / norms[:, None])


def linear_programme(
    cost: Floats, matrix: Floats, limits: Floats, bounds: Floats, at_most: bool
) -> tuple[Floats, Floats] | None:
    """The variables and the multipliers, with `matrix @ x` equal to `limits`, or `at_most` them."""
    rows = {"A_ub": matrix, "b_ub": limits} if at_most else {"A_eq": matrix, "b_eq": limits}
    for method, tolerance in (("highs-ds", FINEST_TOLERANCE), ("highs-ipm", 1e-9)):
        options = {
            "presolve": False,
            "primal_feasibility_tolerance": tolerance,
            "dual_feasibility_tolerance": tolerance,
        }
        # The stubs of linprog lack bounds for each variable.
        result = scipy.optimize.linprog(cost, bounds=bounds, method=method, options=options, **rows)  # type: ignore[call-overload]
        if result.success:
            return result.x, result["ineqlin" if at_most else "eqlin"].marginals
    return None
