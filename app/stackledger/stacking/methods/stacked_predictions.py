"""Stacking of point predictions: the weights that minimise a loss under a constraint."""

from dataclasses import replace

import numpy as np

from stackledger.errors import InvalidInputError, NotCertifiedError
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import identical_columns, share_equally
from stackledger.stacking.losses import Deviance, Pinball, loss_of
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.options import Options, Request
from stackledger.stacking.solvers.constraints import Constraint
from stackledger.stacking.solvers.deviance import DevianceProblem
from stackledger.stacking.solvers.least_squares import compress, constrained_least_squares
from stackledger.stacking.solvers.pinball import PinballProblem

TOTAL_RULE = "a number from -1e6 to 1e6"


def is_valid_total(total: float) -> bool:
    return abs(total) <= 1e6


def resolve(request: Request, options: Options, models: tuple[str, ...]) -> Options:
    choices = loss_of(options).constraints
    constraint = request.choice("constraint", choices, f"with loss={options.loss}")
    options = replace(options, constraint=constraint)
    if constraint == "sum_to":
        options = replace(options, total=request.number("total", 1.0, TOTAL_RULE, is_valid_total))
    if options.loss == "squared":
        ridge = request.number("ridge", 0.0, "a number from 0 to 1e15", lambda r: 0 <= r <= 1e15)
        options = replace(options, intercept=request.flag("intercept"), ridge=ridge)
    return options


def solve(data: Dataset, options: Options) -> Solution:
    try:
        return _minimise(data, options)
    except InvalidInputError:
        raise
    except (ValueError, OverflowError) as error:  # How NumPy and SciPy report an overflow.
        raise NotCertifiedError(
            "The values are too large or too small to compute with. Rescale y, the predictions "
            "and any row weights to be nearer 1."
        ) from error


def _minimise(data: Dataset, options: Options) -> Solution:
    loss, constraint = loss_of(options), Constraint.of(options)
    arrays = data.values, data.outcomes, data.mass
    copies = identical_columns(data.values, data.row_weights)
    if isinstance(loss, Pinball):
        programme = PinballProblem(*arrays, loss, constraint)
        weights, duals, rounds = programme.solve()
        weights = share_equally(weights, copies)
        certificate = programme.certify(weights, duals, rounds)
        return Solution(weights, certificate, gradient=-duals @ data.values)
    if isinstance(loss, Deviance):
        _require_possible_outcomes(data)
        problem = DevianceProblem(*arrays, loss, constraint)
        weights, iterations = problem.solve()
        weights = share_equally(weights, copies)
        gradient = data.mass * loss.slope(data.outcomes, data.values @ weights) @ data.values
        return Solution(weights, problem.certify(weights, iterations), gradient=gradient)
    triangle = compress(*arrays, centred=bool(options.intercept), ridge=options.ridge or 0.0)
    weights = constrained_least_squares(triangle.matrix, triangle.target, constraint)
    weights = share_equally(weights, copies)
    intercept = triangle.intercept(weights) if options.intercept else None
    certificate = triangle.certify(weights, constraint)
    return Solution(
        weights, certificate, intercept, triangle=triangle, gradient=triangle.gradient(weights)
    )


def _require_possible_outcomes(data: Dataset) -> None:
    impossible = (data.values.max(axis=1) == 0) & (data.outcomes > 0) & (data.mass > 0)
    if impossible.any():
        raise InvalidInputError(
            f"Every model predicts 0 for {data.describe_row(int(np.argmax(impossible)))}, where y "
            "is positive, so all weights have infinite deviance. Include a model that predicts "
            "more there, or choose another loss."
        )


METHOD = Method("stacking", ("predictions",), solve, resolve=resolve)
