"""How much each model counts in a forecast that has no weights to show it."""

from dataclasses import dataclass

import numpy as np

from stackledger.schemas.common import Number
from stackledger.stacking.arrays import evenly_spread
from stackledger.stacking.combiners.recorded import RecordedCombiner
from stackledger.stacking.explanation import cells_per_row, explain
from stackledger.stacking.fitting import Fitted

MOST_ROWS, FEWEST_ROWS = 200, 20
USUAL_CELLS, MOST_CELLS = 500_000, 5_000_000


@dataclass(frozen=True)
class Importance:
    """Each model's mean absolute Shapley contribution, over `n_rows` rows of the stacking set."""

    models: dict[str, Number]
    n_rows: int


def importance(fitted: Fitted) -> Importance | None:
    """None too where even a few rows would cost more than the fit."""
    data, combiner = fitted.data, fitted.solution.combiner
    if combiner.weights or data.present is not None or not isinstance(combiner, RecordedCombiner):
        return None
    if (cost := cells_per_row(combiner, data)) * FEWEST_ROWS > MOST_CELLS:
        return None
    counted, count = (
        np.flatnonzero(data.mass),
        max(FEWEST_ROWS, min(MOST_ROWS, USUAL_CELLS // cost)),
    )
    sample = data.take_rows(counted[evenly_spread(len(counted), count)])
    return Importance(explain(combiner, sample).overall, sample.n_rows)
