"""The weighted interval score of quantiles: twice the pinball loss, averaged over the levels."""

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.quantiles import levels_of
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import shared_among_copies
from stackledger.stacking.scoring_rules.rule import Optimum, ScoringRule, Terms
from stackledger.stacking.solvers.interval_score import IntervalProblem


class IntervalScore(ScoringRule):
    name, label, kind = "wis", "weighted interval score", "quantiles"
    constraints, seconds, can_tie = ("simplex",), (5e-3, 6e-8), True

    _levels: Floats

    def on(self, data: Dataset) -> "IntervalScore":
        bound = IntervalScore()
        bound._levels = levels_of(data.parts)
        return bound

    def solve(self, data: Dataset, terms: Terms) -> Optimum:
        problem = IntervalProblem(data.values, data.outcomes, data.mass, levels_of(data.parts))
        weights, gradient, certificate = problem.solve()
        return Optimum(shared_among_copies(weights, data), certificate, gradient, None)

    def loss(self, y: Floats, fitted: Floats) -> Floats:
        errors = fitted - y[:, None]
        return np.asarray(2 * (errors * ((errors > 0) - self._levels)).mean(axis=-1))

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return ((fitted > y[:, None]) - self._levels) * (2 / len(self._levels))

    def metrics(self, test: Dataset, combined: Floats) -> dict[str, float]:
        """The three parts of the mean score, as the forecast hubs report them, and the error of
        the median."""
        y, levels = test.outcomes, levels_of(test.parts)
        median = test.cell_type.reduce(combined, y, test.parts)
        sharpest = self.on(test).loss(median, combined)
        missed = self.on(test).loss(y, combined) - sharpest
        by_row = {
            "dispersion": sharpest,
            "overprediction": missed * (y < median),
            "underprediction": missed * (y > median),
            "mae": np.abs(y - median),
        }
        # The parts are measured from the median, so they need one.
        kept = by_row if levels[0] <= 0.5 <= levels[-1] else {}
        return {name: float(np.average(each, weights=test.mass)) for name, each in kept.items()}
