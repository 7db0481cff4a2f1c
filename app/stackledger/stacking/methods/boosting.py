"""Growing XGBoost's trees on what a linear meta-model leaves unexplained."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from stackledger.stacking import progress
from stackledger.stacking.combiners.boosted import Boosted
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import Solution

ROUNDS = (2, 6, 14, 30, 62, 126)
# Nothing is sampled and one thread adds up, so the trees depend on the data alone.
SETTINGS = {
    "nthread": 1,
    "tree_method": "hist",
    "max_bin": 64,
    "max_depth": 4,
    "eta": 0.15,
    "lambda": 10.0,
    "min_child_weight": 3.0,
}


def boosting_path(data: Dataset, start: Combiner) -> Iterator[Solution]:
    """After each number of `ROUNDS`."""
    import xgboost  # It takes longer to import than most fits take.

    # By name, so that ties between splits do not go by the order of the columns.
    bare = Boosted({}, start=start.stored(), inputs=sorted(data.models), parts=list(data.parts))
    objective: dict[str, Any] = {"objective": "multi:softprob", "num_class": len(data.parts)}
    if not data.parts:
        centre = float(np.average(data.outcomes, weights=data.mass))
        spread = float(np.average(np.abs(data.outcomes - centre), weights=data.mass)) or 1.0
        bare = replace(bare, centre=centre, spread=spread)
        objective = {"objective": "reg:squarederror"}
    matrix = xgboost.DMatrix(
        bare.features(data, slice(None)),
        (data.outcomes - bare.centre) / bare.spread,
        weight=data.mass,
        base_margin=bare.margins(data),
        nthread=1,
    )
    booster = xgboost.Booster(SETTINGS | objective, [matrix])
    for done in range(1, ROUNDS[-1] + 1):
        progress.report()
        booster.update(matrix, done - 1)
        if done in ROUNDS:
            yield Solution(replace(bare, rounds=done, trees=booster.save_raw("json").decode()))
