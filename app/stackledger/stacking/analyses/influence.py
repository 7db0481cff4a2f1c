"""Does one unit decide it? Refit without each."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from stackledger.stacking.analyses.analysis import Analysis, Result
from stackledger.stacking.arrays import Indices, largest
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.diagnostics.influence import screen, weights_without
from stackledger.stacking.diagnostics.surface import Surface
from stackledger.stacking.fitting import Fitted
from stackledger.stacking.recipes import Recipe
from stackledger.wording import figure

LISTED_UNITS = 100
FEWEST_SCREENED, MOST_SCREENED = 20, 200
SECONDS_BEFORE_SCREENING = 30.0


@dataclass(frozen=True)
class WithoutUnit:
    """The weight that moves most is that of `model`, by `change`."""

    unit: str
    model: str
    change: float
    weights: dict[str, float]


@dataclass(frozen=True)
class InfluenceResult(Result):
    weights: dict[str, float]
    n_refitted: int
    screened: bool
    units: list[WithoutUnit]


class Influence(Analysis):
    """A task is the refit without one unit."""

    name, result, needs_weights = "influence", InfluenceResult, True

    def workload(self, data: Dataset, recipe: Recipe) -> tuple[int, float]:
        count, seconds = data.units.count, recipe.pooled().seconds(data)
        affordable = int(SECONDS_BEFORE_SCREENING / seconds)
        if count > max(affordable, LISTED_UNITS):
            count = min(MOST_SCREENED, max(FEWEST_SCREENED, affordable))
        return count if count > 1 else 0, seconds

    def run(self, data: Dataset, recipe: Recipe, tasks: range) -> list[Any]:
        fitted = Fitted(data, recipe.pooled())
        weights, units = fitted.solution.weights, _suspects(fitted, self.workload(data, recipe)[0])
        del fitted  # It may hold an array as large as the matrix.
        records, method = [], recipe.method.pooled()
        refit = None if data.present is None else method.refitter(data, recipe.rule)
        for unit in units[tasks.start : tasks.stop]:
            if refit:
                (refitted,) = refit(1.0 * (data.units.of_row != unit)[None])
            else:
                refitted = weights_without(data, recipe.pooled(), unit)
            column = int(np.abs(refitted - weights).argmax())
            moved = data.models[column], float(refitted[column] - weights[column])
            records.append(WithoutUnit(data.units.name(unit), *moved, data.by_model(refitted)))
        return [asdict(record) for record in _most_influential(records)]

    def summarise(self, data: Dataset, recipe: Recipe, records: list[Any]) -> InfluenceResult:
        units, refitted = data.units, self.workload(data, recipe)[0]
        listed = _most_influential([WithoutUnit(**record) for record in records])
        scope = f"{refitted:,} {units.noun}s"
        if screened := 0 < refitted < units.count:
            scope += f" screened as the most influential of {units.count:,}"
        if not listed:
            summary = f"There is only one {units.noun}, so none can be left out."
        elif (top := listed[0]).change:
            summary = (
                f"Of the {scope}, leaving out {top.unit} moves a weight most: that of "
                f"{top.model!r}, by {figure(top.change, 3, signed=True)}."
            )
        else:
            summary = f"Leaving out any one of the {scope} moves no weight."
        weights = recipe.pooled().solve(data).combiner.weights
        return InfluenceResult(summary, weights, refitted, screened, listed)


def _suspects(fitted: Fitted, count: int) -> Indices:
    """The units to leave out."""
    data = fitted.data
    if count in (0, data.units.count):
        return np.arange(count)
    if fitted.solution.optimum and not data.parts:
        return screen(Surface(fitted), count)[0]
    # These methods go by totals, which a unit sways where a contender differs from the stack.
    sway = np.zeros(data.units.count)
    for column, forecast in enumerate(data.forecasts):
        with np.errstate(invalid="ignore"):
            gaps = fitted.rule.row_scores(data, forecast) - fitted.row_scores
            gaps = data.units.sums(np.where(data.forecast_by(column).mass > 0, gaps, 0.0))
            lead = max(abs(float(gaps[np.isfinite(gaps)].sum())), 1.0)
        sway = np.fmax(sway, np.abs(gaps) / lead)
    return largest(sway, count)


def _most_influential(records: list[WithoutUnit]) -> list[WithoutUnit]:
    return sorted(records, key=lambda record: -abs(record.change))[:LISTED_UNITS]
