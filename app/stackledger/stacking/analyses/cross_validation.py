"""Is stacking worth it? Compare the methods on folds of the stacking set."""

from dataclasses import dataclass
from typing import Any, Literal

from stackledger.errors import InvalidInputError
from stackledger.stacking.analyses.folds import FoldedAnalysis, FoldedResult, HeldOutScore
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.recipes import Recipe, methods_for
from stackledger.wording import figure


@dataclass(frozen=True)
class CrossValidationResult(FoldedResult):
    """Each difference is the `fitted` method minus the other."""

    better: Literal["higher", "lower"]
    fitted: str
    best: str
    methods: dict[str, HeldOutScore]


class CrossValidation(FoldedAnalysis):
    name, result = "cross_validation", CrossValidationResult

    def workload(self, data: Dataset, recipe: Recipe) -> tuple[int, float]:
        return self.n_folds(data), sum(each.seconds(data) for each in _contenders(recipe).values())

    def stacks(self, training: Dataset, recipe: Recipe) -> list[Combiner | None]:
        return [_stack_if_defined(training, each) for each in _contenders(recipe).values()]

    def summarise(self, data: Dataset, recipe: Recipe, records: list[Any]) -> CrossValidationResult:
        split, rule, fitted = self.split(data), recipe.rule, recipe.method.label
        own, methods = split.scores(recipe, records, 0), {}
        for index, name in enumerate(_contenders(recipe)):
            scores = split.scores(recipe, records, index) if index else own
            total = None if scores is None else float(scores.sum())
            methods[name] = HeldOutScore(total, *self.difference(split, own, scores))
        gains = {name: rule.sign * m.score for name, m in methods.items() if m.score is not None}
        best = max(gains, key=lambda name: gains[name])
        rival = max((name for name in gains if name != fitted), key=lambda name: gains[name])
        summary = f"Over {split}, {best} has the best {rule.label} ({rule.better} is better)"
        if (error := methods[rival].standard_error) is not None:
            summary += (
                f"; {fitted} minus {rival} is {figure(methods[rival].difference or 0, signed=True)}"
                f", with a standard error of {figure(error, 3)}"
            )
        return CrossValidationResult(
            summary + ".", len(records), self.level, rule.better, fitted, best, methods
        )


def _contenders(own: Recipe) -> dict[str, Recipe]:
    """The fit's own options first, then each method's variants, under the same rule."""
    rivals = [
        Recipe(rival, own.rule)
        for method in methods_for(own.rule.kind).values()
        for rival in method.contenders(own.rule, own.method.seed)
    ]
    return {recipe.method.label: recipe for recipe in (own, *rivals)}


def _stack_if_defined(training: Dataset, recipe: Recipe) -> Combiner | None:
    try:
        return recipe.solve(training).combiner
    except InvalidInputError:
        return None
