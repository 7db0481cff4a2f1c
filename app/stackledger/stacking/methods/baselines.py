"""What a stack has to beat: the same weight for every model, the best alone, and their median."""

from typing import Any

from stackledger.stacking.combiners.linear import alone, equal_stack
from stackledger.stacking.combiners.median import Median
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.scoring_rules.rule import ScoringRule


class Equal(Method):
    name, learns, takes_missing = "equal", False, True

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        return Solution(equal_stack(data.models))


class Best(Method):
    name, takes_missing = "best", True

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        best = rule.best_column(data, rule.model_totals(data))
        return Solution(alone(data.models[best], data.models))


class MedianOfModels(Method):
    name, kinds = "median", ("predictions", "quantiles")
    learns, gives_weights, takes_missing = False, False, True

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        return Solution(Median({}, models=list(data.models)))

    @classmethod
    def variants(cls, rule: ScoringRule) -> list[dict[str, Any]]:
        return [{}] if rule.kind == "quantiles" else []
