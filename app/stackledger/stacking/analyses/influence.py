"""Does one unit decide it? Refit without each."""

from typing import Any

import numpy as np

from stackledger.stacking.analyses.analysis import Analysis
from stackledger.stacking.analyses.cost import fit_seconds
from stackledger.stacking.arrays import Floats, Indices, largest
from stackledger.stacking.diagnostics.influence import screen, weights_without
from stackledger.stacking.diagnostics.surface import Surface
from stackledger.stacking.fitting import Fitted, solve
from stackledger.stacking.scoring import row_scores
from stackledger.stacking.wording import figure

LISTED_UNITS = 100
FEWEST_SCREENED, MOST_SCREENED = 20, 200
SECONDS_BEFORE_SCREENING = 30.0


class Influence(Analysis):
    """A task is the refit without one unit."""

    kind = "influence"

    def workload(self) -> tuple[int, float]:
        count, seconds = self.data.units.count, fit_seconds(self.data, self.options.pooled())
        affordable = int(SECONDS_BEFORE_SCREENING / seconds)
        if count > max(affordable, LISTED_UNITS):
            count = min(MOST_SCREENED, max(FEWEST_SCREENED, affordable))
        return count if count > 1 else 0, seconds

    def run(self, tasks: range) -> list[Any]:
        options = self.options.pooled()
        weights, units = self._weights_and_units()
        records = []
        for unit in units[tasks.start : tasks.stop]:
            refitted = weights_without(self.data, options, unit)
            model = int(np.abs(refitted - weights).argmax())
            records.append(
                {
                    "unit": self.data.units.name(unit),
                    "model": self.data.models[model],
                    "change": float(refitted[model] - weights[model]),
                    "weights": self.data.by_model(refitted),
                }
            )
        return _most_influential(records)

    def _weights_and_units(self) -> tuple[Floats, Indices]:
        """The fit's weights, and the units to leave out."""
        data, count = self.data, self.workload()[0]
        fitted = Fitted(data, self.options.pooled())
        weights = fitted.solution.weights
        if count in (0, data.units.count):
            return weights, np.arange(count)
        if fitted.fit.certificate is not None:
            return weights, screen(Surface(fitted), count)[0]
        # These methods go by totals, which a unit sways where a contender differs from the stack.
        sway = np.zeros(data.units.count)
        for column in data.values.T:
            with np.errstate(invalid="ignore"):
                gaps = data.units.sums(row_scores(data, self.options, column) - fitted.row_scores)
                lead = max(abs(float(gaps[np.isfinite(gaps)].sum())), 1.0)
            sway = np.fmax(sway, np.abs(gaps) / lead)
        return weights, largest(sway, count)

    def summarise(self, records: list[Any]) -> dict[str, Any]:
        units, refitted = self.data.units, self.workload()[0]
        listed, screened = _most_influential(records), 0 < refitted < units.count
        if not listed:
            summary = f"There is only one {units.noun}, so none can be left out."
        else:
            scope = f"{refitted:,} {units.noun}s"
            if screened:
                scope += f" screened as the most influential of {units.count:,}"
            top = listed[0]
            summary = (
                f"Of the {scope}, leaving out {top['unit']} moves a weight most: that of "
                f"{top['model']!r}, by {figure(top['change'], 3, signed=True)}."
                if top["change"]
                else f"Leaving out any one of the {scope} moves no weight."
            )
        return {
            "summary": summary,
            "weights": self.data.by_model(solve(self.data, self.options.pooled()).weights),
            "n_refitted": refitted,
            "screened": screened,
            "units": listed,
        }


def _most_influential(records: list[Any]) -> list[Any]:
    return sorted(records, key=lambda record: -abs(record["change"]))[:LISTED_UNITS]
