"""The softmax of each model's total log score."""

import numpy as np
from scipy.special import softmax

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.options import Options
from stackledger.stacking.scoring import model_totals


def defined_totals(data: Dataset, options: Options) -> Floats:
    totals = model_totals(data, options)
    if totals.max() == -np.inf:
        raise InvalidInputError(
            "Every model gives zero density to some row, so all totals are -inf and pseudo-BMA is "
            "undefined. Use method=stacking, which can mix them."
        )
    return totals


def solve(data: Dataset, options: Options) -> Solution:
    return Solution(softmax(defined_totals(data, options)))


METHOD = Method("pseudo_bma", ("scores",), solve)
