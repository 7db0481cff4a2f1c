"""From a dataset and options to a fit, whatever the method."""

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset, weighted
from stackledger.stacking.losses import loss_of, require_domain
from stackledger.stacking.methods import method_of
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.options import Options
from stackledger.stacking.parallel import serial_blas
from stackledger.stacking.results import Fit, Stack
from stackledger.stacking.scoring import combined, row_scores
from stackledger.stacking.solvers.densities import impossible_row


@serial_blas
def fit(data: Dataset | None, options: Options) -> Fit:
    """Only a method whose weights are declared, `fixed` or `bma`, can do without data."""
    if data is not None:
        return Fitted(data, options).fit
    declare = method_of(options).declare
    if declare is None:
        raise InvalidInputError(f"method={options.method} needs a matrix. Name one.")
    return Fit(declare(options), None, None, None, None, None)


def solve(data: Dataset, options: Options) -> Solution:
    method = method_of(options)
    if method.solve is not None:
        return method.solve(data, options)
    assert method.declare is not None
    declared = method.declare(options)
    return Solution(np.array([declared[model] for model in data.models]))


def stack_of(data: Dataset, solution: Solution) -> Stack:
    groups = solution.group_weights
    return Stack(
        data.by_model(solution.weights),
        solution.intercept,
        None if groups is None else {level: data.by_model(w) for level, w in groups.items()},
    )


class Fitted:
    """A fit, with the arrays behind it: each row's log density or prediction, and its score."""

    def __init__(self, data: Dataset, options: Options) -> None:
        if data.y is not None:
            require_domain(data, loss_of(options))
        self.data, self.options = data, options
        self.solution = solve(data, options)
        stack, optimum = stack_of(data, self.solution), self.solution.optimum
        self.combined: Floats = combined(data, stack) if optimum is None else optimum.row_scores
        self.row_scores = row_scores(data, options, self.combined)
        self.objective = float(self.row_scores.sum())
        if self.objective == -np.inf:
            impossible = weighted(data.values.max(axis=1), data.row_weights) == -np.inf
            if impossible.any():
                raise impossible_row(data.describe_row(int(impossible.argmax())))
        self.fit = Fit(
            stack.weights,
            stack.intercept,
            stack.group_weights,
            self.solution.shrinkage,
            self.objective,
            self.solution.certificate,
        )
