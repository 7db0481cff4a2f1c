"""From the options that a caller states to a method and a scoring rule that go together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from stackledger.errors import InvalidInputError
from stackledger.stacking.combiners.recorded import RecordedCombiner
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods import METHODS
from stackledger.stacking.methods.auto import Auto
from stackledger.stacking.methods.auto_pools import AutoPools
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.options import Option, choose, options_in, refuse_ignored, request_model
from stackledger.stacking.scoring_rules import SCORING_RULES
from stackledger.stacking.scoring_rules.rule import ScoringRule
from stackledger.wording import listing


def fit_options(
    methods: Sequence[type[Method]] = METHODS, rules: Sequence[type[ScoringRule]] = SCORING_RULES
) -> dict[str, Option]:
    return {
        "method": Option(Literal[tuple(each.name for each in methods)], "How weights are found."),
        "loss": Option(Literal[tuple(rule.name for rule in rules)], "How forecasts are scored."),
        **options_in([*rules, *methods]),
    }


FIT_OPTIONS = fit_options()
Options: Any = request_model("Options", FIT_OPTIONS)
"""Options as they are stated. `fit` fills in the defaults that suit the data."""


@dataclass(frozen=True)
class Recipe:
    """Resolved options."""

    method: Method
    rule: ScoringRule

    @property
    def applicable(self) -> dict[str, Any]:
        idle = self.method.idle_options(self.rule)
        own = {name: value for name, value in self.method if name not in idle}
        return {"method": self.method.name, "loss": self.rule.name, **dict(self.rule), **own}

    def stored(self) -> dict[str, Any]:
        """Every option, and None where it does not apply or there is nothing to choose from."""
        only_loss = {"loss": None} if len(rules_for(self.rule.kind)) == 1 else {}
        return dict.fromkeys(FIT_OPTIONS) | self.applicable | only_loss

    def pooled(self) -> "Recipe":
        return replace(self, method=self.method.pooled())

    def solve(self, data: Dataset) -> Solution:
        solution = self._method_for(data).solve(data, self.rule)
        combiner = solution.combiner
        # Weights alone say all there is to say about a weighted sum of single numbers.
        if isinstance(combiner, RecordedCombiner) and (data.parts or not self.method.gives_weights):
            return replace(solution, combiner=combiner.recording(data))
        return solution

    def seconds(self, data: Dataset) -> float:
        return self.method.seconds(data, self.rule)

    def _method_for(self, data: Dataset) -> Method:
        if data.present is None:
            return self.method
        data.require_forecasts(data.models)
        method = AutoPools(seed=self.method.seed) if isinstance(self.method, Auto) else self.method
        if not method.takes_missing:
            raise InvalidInputError(
                f"method={method.name} needs every forecast, and some are missing. Use "
                "method=stacking or method=auto, which renormalise over the models present."
            )
        return method


def methods_for(kind: str) -> dict[str, type[Method]]:
    return {method.name: method for method in METHODS if kind in method.kinds}


def rules_for(kind: str) -> dict[str, type[ScoringRule]]:
    return {rule.name: rule for rule in SCORING_RULES if rule.kind == kind}


def resolve_options(kind: str, models: Iterable[str], **options: Any) -> Recipe:
    """Fill in the defaults, and refuse whatever would be ignored. None counts as not stated.

    `kind` is that of the cell type, and `models` names the columns. The options are the API's.
    """
    choose("kind", kind, dict.fromkeys(rule.kind for rule in SCORING_RULES), "of matrix")
    stated = {name: value for name, value in options.items() if value is not None}
    method = choose("method", stated.get("method"), methods_for(kind), f"for {kind}").of(stated)
    rule = choose("loss", stated.get("loss"), rules_for(kind), f"for {kind}").of(stated)
    recipe = Recipe(method.under(rule, tuple(models)), rule)
    applicable = recipe.applicable
    chosen = (f"{n}={applicable[n]}" for n in applicable if FIT_OPTIONS[n].choices)
    ignored = stated.keys() - applicable.keys() - type(method).model_fields.keys()
    if ignored and "method" not in stated:
        for name, other in methods_for(kind).items():
            if ignored <= other.model_fields.keys():
                raise InvalidInputError(
                    f"{listing(sorted(ignored))} would be ignored by method={method.name}, the "
                    f"default for {kind}. Set method={name}, or leave it out."
                )
    refuse_ignored(stated, applicable, f"for {kind} with {', '.join(chosen)}")
    return recipe
