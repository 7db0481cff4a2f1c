"""What a stack has to beat: the same weight for every model, and the best model alone."""

import numpy as np

from stackledger.stacking.combiners.linear import Stack, equal_stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.scoring_rules.rule import ScoringRule


class Equal(Method):
    name, learns = "equal", False

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        return Solution(equal_stack(data.models))


class Best(Method):
    name = "best"

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        best = rule.best_column(data, rule.model_totals(data))
        return Solution(Stack(data.by_model(1.0 * (np.arange(len(data.models)) == best))))
