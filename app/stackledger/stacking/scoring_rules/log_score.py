"""The log density of a mixture. As a loss, it is minus the log of the mixed density."""

from dataclasses import dataclass

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset, weighted
from stackledger.stacking.identical import identical_columns, share_equally
from stackledger.stacking.parallel import parallel_map, row_blocks
from stackledger.stacking.scoring_rules.rule import SMALL_LOSS, Optimum, ScoringRule, Terms
from stackledger.stacking.solvers.densities import Densities
from stackledger.stacking.solvers.log_score import LogScoreProblem


@dataclass(frozen=True, eq=False)
class MixtureOptimum(Optimum):
    densities: Densities
    mixture: Floats

    def combined(self) -> Floats:
        return np.log(self.mixture) + self.densities.row_maxima

    def linear_form(self, data: Dataset, combined: Floats) -> tuple[Floats, Floats]:
        return self.densities.relative, self.mixture

    def baselines(self, data: Dataset) -> tuple[None, float]:
        relative, equal = self.densities.relative, np.full(len(data.models), 1 / len(data.models))
        means = parallel_map(lambda rows: equal @ relative[:, rows], row_blocks(*data.values.shape))
        scores = np.log(np.concatenate(means)) + self.densities.row_maxima
        return None, float(weighted(scores, data.row_weights).sum())


class LogScore(ScoringRule):
    name, label, kind, better = "log", "log score", "scores", "higher"
    constraints, seconds = ("simplex",), (5e-4, 6e-9)

    def solve(self, data: Dataset, terms: Terms) -> MixtureOptimum:
        values, mass, extra = data.values, data.row_weights, terms.prior - 1
        densities = Densities.from_logs(values, mass, data.describe_row)
        counts = np.full(values.shape[1], extra) if extra else None
        problem = LogScoreProblem(densities.relative, mass, counts)
        point = problem.solve()
        if copies := identical_columns(values, mass):
            point = problem.at(share_equally(point.weights, copies))
        total = (len(values) if mass is None else mass.sum()) + extra * values.shape[1]
        found = point.weights, problem.certify(point), -total * point.gradient
        return MixtureOptimum(*found, None, densities, point.mixture)

    def score(self, y: Floats, combined: Floats) -> Floats:
        return combined

    def loss(self, y: Floats, fitted: Floats) -> Floats:
        return -np.log(np.maximum(fitted, 1e-300))

    def slope(self, y: Floats, fitted: Floats) -> Floats:
        return -1 / fitted

    def curvature(self, y: Floats, fitted: Floats) -> Floats:
        return fitted**-2.0

    def small_loss(self, mean_score: float) -> float:
        return SMALL_LOSS

    def metrics(self, test: Dataset, combined: Floats) -> None:
        return None
