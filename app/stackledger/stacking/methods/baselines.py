"""What a stack has to beat: the same weight for every model, the best alone, and their median."""

from typing import Any

from stackledger.stacking.combiners.linear import equal_stack, first_present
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
        ranking = [data.models[at] for at in rule.ranking(data, rule.model_totals(data))]
        # After a model that never skipped, no other is needed.
        skipped = data.missing or {}
        last = next(
            (at for at, model in enumerate(ranking) if not skipped.get(model)), len(ranking)
        )
        seen = [model for model in ranking[: last + 1] if skipped.get(model) != data.n_counted_rows]
        return Solution(first_present(seen, data.models))


class MedianOfModels(Method):
    name, kinds = "median", ("predictions", "quantiles")
    learns, gives_weights, takes_missing = False, False, True

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        return Solution(Median({}, models=list(data.models)))

    @classmethod
    def variants(cls, rule: ScoringRule) -> list[dict[str, Any]]:
        return [{}] if rule.kind == "quantiles" else []
