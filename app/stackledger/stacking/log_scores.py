"""Stacking of predictive distributions on a plain array, with no labels and no server."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.identical import identical_columns, share_equally
from stackledger.stacking.options import checked_number
from stackledger.stacking.parallel import serial_blas
from stackledger.stacking.results import Certificate
from stackledger.stacking.solvers.densities import Densities
from stackledger.stacking.solvers.log_score import LogScoreProblem, Point


@dataclass(frozen=True, eq=False)
class LogScoreFit:
    """No weights score more than `gap` above these. `objective` is the summed log score."""

    weights: Floats
    gap: float
    objective: float


@dataclass(frozen=True, eq=False)
class LogScoreOptimum:
    """A solve with its intermediate results, which diagnostics go on from."""

    densities: Densities
    point: Point
    certificate: Certificate

    @property
    def row_scores(self) -> Floats:
        return np.log(self.point.mixture) + self.densities.row_maxima


@serial_blas
def stack_log_scores(
    log_density: ArrayLike, *, row_weights: ArrayLike | None = None, prior: float = 1.0
) -> LogScoreFit:
    """The simplex weights that maximise the log score of a mixture.

    `log_density` has a row per held-out unit and a column per model; a cell may be -inf.
    `prior` is the concentration of a symmetric Dirichlet prior, 1 for none.
    """
    values = as_floats(log_density, "`log_density`")
    if values.ndim != 2 or not values.size:
        raise InvalidInputError(
            "`log_density` must have a row per unit and a column per model, and at least one of "
            f"each; its shape is {values.shape}."
        )
    mass = None if row_weights is None else _checked_row_weights(row_weights, len(values))
    optimum = maximise_log_score(values, mass, checked_prior(prior), lambda row: f"row {row + 1}")
    scores = optimum.row_scores
    objective = float(scores.sum() if mass is None else scores @ mass)
    return LogScoreFit(optimum.point.weights, optimum.certificate.gap, objective)


def maximise_log_score(
    values: Floats, row_weights: Floats | None, prior: float, describe_row: Callable[[int], str]
) -> LogScoreOptimum:
    densities = Densities.from_logs(values, row_weights, describe_row)
    counts = None if prior == 1 else np.full(values.shape[1], prior - 1)
    problem = LogScoreProblem(densities.relative, row_weights, counts)
    point = problem.solve()
    if copies := identical_columns(values, row_weights):
        point = problem.at(share_equally(point.weights, copies))
    return LogScoreOptimum(densities, point, problem.certify(point))


def checked_prior(prior: object) -> float:
    return checked_number("`prior`", prior, "a number from 1 to 1e15", lambda a: 1 <= a <= 1e15)


def as_floats(values: ArrayLike, what: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInputError(f"{what} must hold numbers, in rows of equal length.") from error


def _checked_row_weights(row_weights: ArrayLike, n_rows: int) -> Floats:
    mass = as_floats(row_weights, "`row_weights`")
    if mass.shape != (n_rows,) or not (mass >= 0).all() or not 0 < mass.sum() < math.inf:
        raise InvalidInputError(
            f"`row_weights` must be {n_rows} finite, nonnegative numbers, not all zero."
        )
    return mass
