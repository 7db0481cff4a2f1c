"""The same weight for every model."""

import numpy as np

from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.options import Options


def solve(data: Dataset, options: Options) -> Solution:
    return Solution(np.full(len(data.models), 1 / len(data.models)))


METHOD = Method("equal", ("scores", "predictions"), solve)
