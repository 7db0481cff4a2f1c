"""The same weight for every model."""

from stackledger.stacking.combiners.linear import equal_stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.scoring_rules.rule import ScoringRule


class Equal(Method):
    name, learns = "equal", False

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        return Solution(equal_stack(data.models))
