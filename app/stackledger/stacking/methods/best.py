"""All the weight on the model with the best total."""

import numpy as np

from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.scoring_rules.rule import ScoringRule


class Best(Method):
    name = "best"

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        best = rule.best_column(data, rule.model_totals(data))
        return Solution.of(data, 1.0 * (np.arange(len(data.models)) == best))
