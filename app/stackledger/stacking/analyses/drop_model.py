"""Does one model decide it? Refit without each."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Number
from stackledger.stacking.analyses.analysis import Analysis, Result
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.fitting import Fit, fit
from stackledger.stacking.recipes import Recipe
from stackledger.wording import figure

# Beyond this, listing every weight of every refit would grow with the square of the models.
MOST_LISTED_WEIGHTS = 100


@dataclass(frozen=True)
class WithoutModel:
    """`loss` is how much worse the objective is. With a `reason`, there is no such fit."""

    weights: dict[str, float] | None = None
    objective: Number | None = None
    loss: Number | None = None
    reason: str | None = None


@dataclass(frozen=True)
class DropModelResult(Result):
    weights: dict[str, float]
    objective: Number
    models: dict[str, WithoutModel]


class DropModel(Analysis):
    """A task is the refit without one model."""

    name, result = "drop_model", DropModelResult

    def workload(self, data: Dataset, recipe: Recipe) -> tuple[int, float]:
        return len(data.models), recipe.seconds(data)

    def run(self, data: Dataset, recipe: Recipe, tasks: range) -> list[Any]:
        whole = fit(data, recipe)
        return [asdict(_without(data, recipe, whole, data.models[column])) for column in tasks]

    def summarise(self, data: Dataset, recipe: Recipe, records: list[Any]) -> DropModelResult:
        whole, label = fit(data, recipe), recipe.rule.label
        models = {m: WithoutModel(**record) for m, record in zip(data.models, records, strict=True)}
        model = max(models, key=lambda name: models[name].loss or 0.0)
        if essential := [name for name in models if models[name].reason]:
            summary = f"There is no fit without {essential[0]!r}."
        elif (loss := models[model].loss or 0.0) > 0:
            summary = (
                f"The fit depends most on {model!r}: without it, the in-sample {label} is worse "
                f"by {figure(loss)}."
            )
        else:
            summary = f"Dropping any one model leaves the in-sample {label} no worse."
        return DropModelResult(summary, whole.weights, whole.objective or 0.0, models)


def _without(data: Dataset, recipe: Recipe, whole: Fit, dropped: str) -> WithoutModel:
    others = [model for model in data.models if model != dropped]
    if not others:
        return WithoutModel(reason="It is the only model.")
    # An optimum that does not use the model is also the optimum without it, unless that model
    # stands in for others that are missing.
    is_unused = (
        recipe.method.terms and data.present is None and dropped not in whole.stack.needed_models
    )
    try:
        refit = whole if is_unused else fit(data.take_models(others), recipe)
    except InvalidInputError as error:
        return WithoutModel(reason=error.detail)
    loss = recipe.rule.sign * ((whole.objective or 0.0) - (refit.objective or 0.0)) + 0.0
    listed = {model: weight for model, weight in refit.weights.items() if model != dropped}
    if len(listed) > MOST_LISTED_WEIGHTS:
        listed = dict(sorted(listed.items(), key=lambda item: -abs(item[1]))[:MOST_LISTED_WEIGHTS])
    return WithoutModel(listed, refit.objective, None if math.isnan(loss) else loss)
