"""Does one model decide it? Refit without each."""

import math
from dataclasses import replace
from typing import Any

from stackledger.errors import InvalidInputError
from stackledger.stacking.analyses.analysis import Analysis
from stackledger.stacking.analyses.cost import fit_seconds
from stackledger.stacking.fitting import Fitted
from stackledger.stacking.results import Fit
from stackledger.stacking.scoring import gain_sign, score_label
from stackledger.stacking.wording import figure

# Beyond this, listing every weight of every refit would grow with the square of the models.
MOST_LISTED_WEIGHTS = 100


class DropModel(Analysis):
    """A task is the refit without one model."""

    kind = "drop_model"

    def workload(self) -> tuple[int, float]:
        return len(self.data.models), fit_seconds(self.data, self.options)

    def run(self, tasks: range) -> list[Any]:
        whole = Fitted(self.data, self.options).fit
        return [self._record(whole, column) for column in tasks]

    def _record(self, whole: Fit, column: int) -> dict[str, Any]:
        try:
            refit = self._refit(whole, column)
        except InvalidInputError as error:
            return {"weights": None, "objective": None, "loss": None, "reason": error.detail}
        assert whole.objective is not None
        assert refit.objective is not None
        loss = gain_sign(self.data) * (whole.objective - refit.objective) + 0.0
        weights = refit.weights
        if len(weights) > MOST_LISTED_WEIGHTS:
            heaviest = sorted(weights, key=lambda model: -abs(weights[model]))
            weights = {model: weights[model] for model in heaviest[:MOST_LISTED_WEIGHTS]}
        return {
            "weights": weights,
            "objective": refit.objective,
            "loss": None if math.isnan(loss) else loss,
            "reason": None,
        }

    def _refit(self, whole: Fit, column: int) -> Fit:
        dropped = self.data.models[column]
        others = [other for other in range(len(self.data.models)) if other != column]
        if not others:
            raise InvalidInputError("It is the only model.")
        if whole.certificate is not None and dropped not in whole.stack.needed_models:
            # An optimum that does not use the model is also the optimum without it.
            return replace(whole, weights={m: w for m, w in whole.weights.items() if m != dropped})
        return Fitted(self.data.take_models(others), self.options).fit

    def summarise(self, records: list[Any]) -> dict[str, Any]:
        whole, label = Fitted(self.data, self.options).fit, score_label(self.data, self.options)
        models = dict(zip(self.data.models, records, strict=True))
        if essential := [model for model, record in models.items() if record["reason"]]:
            summary = f"There is no fit without {essential[0]!r}."
        else:
            model = max(models, key=lambda name: models[name]["loss"] or 0.0)
            loss = models[model]["loss"] or 0.0
            summary = (
                f"The fit depends most on {model!r}: without it, the in-sample {label} is worse "
                f"by {figure(loss)}."
                if loss > 0
                else f"Dropping any one model leaves the in-sample {label} no worse."
            )
        return {
            "summary": summary,
            "weights": whole.weights,
            "objective": whole.objective,
            "models": models,
        }
