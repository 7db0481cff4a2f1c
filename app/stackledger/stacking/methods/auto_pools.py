"""`auto` for distributions, and for any kind with missing forecasts, which only pools can take."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from stackledger.stacking.combiners.recorded import RecordedCombiner
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.auto import Auto
from stackledger.stacking.methods.baselines import Best, Equal, MedianOfModels
from stackledger.stacking.methods.distribution_stacking import StackedDistributions
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.methods.selection import Member
from stackledger.stacking.scoring_rules.rule import ScoringRule


class AutoPools(Auto):
    kinds, takes_missing = ("quantiles", "normal", "draws"), True

    def members(self, data: Dataset, rule: ScoringRule) -> dict[str, Member]:
        def path(method: Method, training: Dataset) -> Iterator[Solution]:
            yield method.solve(training, rule)

        methods = StackedDistributions(), Equal(), Best()
        median = [MedianOfModels()] if data.kind in MedianOfModels.kinds else []
        return {method.label: Member(partial(path, method)) for method in (*methods, *median)}

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        if not data.cell_type.is_mixed:
            return super().solve(data, rule)
        linear, simpler = rule.linearised(data)
        stack = super().solve(linear, simpler).combiner
        assert isinstance(stack, RecordedCombiner)
        return Solution(
            replace(stack, selection=_signed(stack.selection, rule.sign * simpler.sign))
        )


def _signed(table: dict[str, Any], sign: float) -> dict[str, Any]:
    """In the direction of the rule that the caller chose."""
    changed = {key: sign * table[key] for key in ("mean_score", "difference") if table.get(key)}
    if "combiners" in table:
        changed["combiners"] = [_signed(line, sign) for line in table["combiners"]]
    return table | changed
