"""All the weight on the model with the best total."""

import numpy as np

from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.options import Options
from stackledger.stacking.scoring import best_column, model_totals


def solve(data: Dataset, options: Options) -> Solution:
    weights = np.zeros(len(data.models))
    weights[best_column(data, options, model_totals(data, options))] = 1.0
    return Solution(weights)


METHOD = Method("best", ("scores", "predictions"), solve)
