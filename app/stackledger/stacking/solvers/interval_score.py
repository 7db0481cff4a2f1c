"""Minimise the weighted interval score on the simplex, without copying the matrix.

There is a term for each row and level, with the error e = quantile - y. It costs the most that
a * e can be for a dual variable a from -level to 1 - level. So any such variables bound the optimum
from below, by the least total of a * e that one model has.

So many terms make the score almost smooth, and a quasi-Newton search comes close. Only the terms
whose sign is then in doubt enter the dual linear programme. They grow in number until the bound
meets the score.
"""

import numpy as np
import scipy

from stackledger.errors import NotCertifiedError
from stackledger.stacking import progress
from stackledger.stacking.arrays import Floats, Indices, evenly_spread
from stackledger.stacking.solvers.certificate import RELATIVE_TOLERANCE, Certificate
from stackledger.stacking.solvers.pinball import linear_programme

FIRST_TERMS, TERMS_PER_MODEL = 150, 20
SAMPLED_ROWS = 200
MOST_SEARCH_STEPS = 200
ROUNDING = 1e-13


class IntervalProblem:
    """Arrays by term are levels x rows."""

    def __init__(self, values: Floats, y: Floats, mass: Floats, levels: Floats) -> None:
        self.lines, self.y, self.levels = values.T, y, levels[:, None]
        self.mass = mass * (2 / len(levels))
        counted = np.flatnonzero(mass)
        self.n_terms = len(counted) * len(levels)
        sample = counted[evenly_spread(len(counted), SAMPLED_ROWS)]
        sizes = np.abs(self.lines[..., sample] - y[sample]).mean(axis=0) @ mass[sample]
        sizes /= mass[sample].sum()
        # Each model's typical error, so that a wild one does not swamp the others.
        self.sizes: Floats = sizes.clip(1e-3 * np.median(sizes[sizes > 0]) if sizes.any() else 1.0)

    def solve(self) -> tuple[Floats, Floats, Certificate]:
        """The weights, the gradient that proves them optimal, and the certificate."""
        count = FIRST_TERMS + TERMS_PER_MODEL * len(self.sizes)
        weights = self.sizes.min() / self.sizes
        weights /= weights.sum()
        if self.n_terms > 2 * count:
            weights = self._search(weights)
        errors = self._errors(weights)
        duals, doubt, rounds = self._duals(errors), self._distances(weights, errors), 0
        rounding = ROUNDING * len(self.levels) * float(self.mass @ np.abs(self.y))
        # A wild model's total is known only to so many digits of its own size.
        blur = ROUNDING * len(self.levels) * self.mass.sum() * self.sizes
        while True:
            rounds += 1
            count = min(count, self.n_terms)
            weights = self._solve_dual(np.argpartition(doubt, count - 1)[:count], duals)
            errors, gradient = self._errors(weights), self._totals(duals)
            score = float(np.vdot(self._duals(errors), errors))
            gap = abs(score - gradient.min())
            tolerance = float(RELATIVE_TOLERANCE * score + rounding + blur[gradient.argmin()])
            if gap <= tolerance or count == self.n_terms:
                return weights, gradient, Certificate(float(gap), tolerance, "duality_gap", rounds)
            wrong_side = (duals * errors < 0).ravel()
            if np.count_nonzero(wrong_side) <= count:
                doubt[wrong_side] = 0.0
            count *= 2

    def _errors(self, weights: Floats) -> Floats:
        errors: Floats = weights @ self.lines
        errors -= self.y
        return errors

    def _duals(self, errors: Floats) -> Floats:
        duals = (errors > 0) - self.levels
        duals *= self.mass
        return duals

    def _totals(self, duals: Floats) -> Floats:
        """Of duals times errors, for each model."""
        by_level = self.lines @ duals[:, :, None]
        return np.asarray(by_level.sum(axis=0)[:, 0] - (duals @ self.y).sum())

    def _search(self, start: Floats) -> Floats:
        scales = self.sizes.min() / self.sizes
        unit = 0.05 * self.sizes.min() * self.mass.sum() * len(self.levels)

        def score(point: Floats) -> tuple[float, Floats]:
            progress.report(0.0)
            totals = self._totals(self._duals(self._errors(point * scales)))
            value = float(totals @ (point * scales))
            return value / unit, (totals - value) * scales / unit

        found = scipy.optimize.minimize(
            score,
            start / scales,
            jac=True,
            method="SLSQP",
            bounds=scipy.optimize.Bounds(0.0, np.inf),
            constraints=scipy.optimize.LinearConstraint(scales, 1.0, 1.0),
            options={"maxiter": MOST_SEARCH_STEPS, "ftol": min(1e-5, 1e-2 / self.n_terms)},
        )
        weights: Floats = found.x.clip(0) * scales
        return weights / weights.sum() if 0 < weights.sum() < np.inf else start

    def _distances(self, weights: Floats, errors: Floats) -> Floats:
        """How far the weights must move to change each term's sign, roughly. Flat."""
        fitted, spread = errors + self.y, np.zeros(errors.shape)
        reach = np.where(weights > 1e-6, 1.0, 0.01) * self.sizes.min() / self.sizes
        for model, share in enumerate(reach):
            spread += share * np.abs(self.lines[:, model] - fitted)
        distances = np.full(errors.shape, np.finfo(float).max)
        np.divide(np.abs(errors), spread, out=distances, where=spread > 0)
        distances[:, self.mass == 0] = np.inf
        return distances.ravel()

    def _solve_dual(self, terms: Indices, duals: Floats) -> Floats:
        """Fill in the best `duals` for these terms. The weights are the multipliers."""
        level, row = np.divmod(terms, len(self.y))
        duals[level, row] = 0.0
        unit, least = self.mass[row].mean(), self.sizes.min()
        sizes = self.sizes.clip(max=1e6 * least)  # HiGHS takes a tiny coefficient for zero.
        decided = self._totals(duals) / unit
        errors = (self.lines[level, :, row] - self.y[row, None]).T
        # The last variable is the bound, which no model's total may be below.
        matrix = np.column_stack([-errors, np.full(len(errors), least)]) / sizes[:, None]
        bounds = (np.arange(2) - self.levels[level]) * self.mass[row, None] / unit
        cost, limits = np.append(np.zeros(len(terms)), -1.0), (decided - decided.min()) / sizes
        solution = linear_programme(
            cost, matrix, limits, np.vstack([bounds, [-np.inf, np.inf]]), at_most=True
        )
        if solution is None:
            raise NotCertifiedError(
                "The linear programme could not be solved. Look for values of extreme size."
            )
        variables, multipliers = solution
        duals[level, row] = unit * variables[:-1].clip(*bounds.T)
        weights = np.where(multipliers < -1e-14, -multipliers, 0.0) / sizes
        return np.asarray(weights / weights.sum())
