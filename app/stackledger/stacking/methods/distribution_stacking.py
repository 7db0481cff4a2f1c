"""The weighted mean of quantiles, and the mixture of normal distributions or of draws."""

from collections.abc import Callable

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.class_stacking import StackedProbabilities
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.scoring_rules.rule import ScoringRule


class StackedDistributions(StackedProbabilities):
    """As for classes, the weights are on the simplex, and only the log loss takes a prior."""

    kinds = ("quantiles", "normal", "draws")

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        if self.needed_attributes:
            data, rule = rule.linearised(data)
        return super().solve(data, rule)

    def refitter(self, data: Dataset, rule: ScoringRule) -> Callable[[Floats], Floats]:
        return super().refitter(*rule.linearised(data))

    def refits_at_once(self, data: Dataset) -> bool:
        """Draws are sorted once for a whole batch, and that is most of the work."""
        return data.kind == "draws" and data.present is None
