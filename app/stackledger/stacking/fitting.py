"""From a dataset and options to a fit, whatever the method."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from stackledger.errors import InvalidInputError
from stackledger.stacking import progress
from stackledger.stacking.arrays import Floats, as_floats
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.dataset import Dataset, weighted
from stackledger.stacking.methods.method import DeclaredMethod
from stackledger.stacking.methods.stacking import StackedScores
from stackledger.stacking.parallel import serial_blas
from stackledger.stacking.recipes import Recipe, resolve_options
from stackledger.stacking.scoring_rules.log_score import LogScore
from stackledger.stacking.scoring_rules.rule import Terms
from stackledger.stacking.solvers.certificate import Certificate
from stackledger.stacking.solvers.densities import impossible_row


@dataclass(frozen=True)
class Fit:
    """`objective` is the summed log score or loss on the stacking set, without any penalty."""

    stack: Combiner
    objective: float | None
    certificate: Certificate | None

    @property
    def weights(self) -> dict[str, float]:
        return self.stack.weights

    @property
    def why_no_weights(self) -> str | None:
        return getattr(self.stack, "why_no_weights", None)

    @property
    def intercept(self) -> float | None:
        return getattr(self.stack, "intercept", None)

    @property
    def group_weights(self) -> dict[str, dict[str, float]] | None:
        return getattr(self.stack, "group_weights", None)


@serial_blas
def fit(data: Dataset | None, options: Recipe | BaseModel) -> Fit:
    """The weights that `options` give on `data`, by model, with their certificate.

    `options` come from `resolve_options`, or are `Options` as stated. Only resolved options of a
    method whose weights are declared, `fixed` or `bma`, can do without data.
    """
    if data is not None:
        return Fitted(data, options).fit
    if not isinstance(options, Recipe) or not isinstance(options.method, DeclaredMethod):
        raise InvalidInputError("These options need a matrix. Name one, or see `resolve_options`.")
    return Fit(Stack(options.method.declare()), None, None)


class Fitted:
    """A fit, with the arrays behind it: each row's log density or prediction, and its score."""

    def __init__(self, data: Dataset, options: Recipe | BaseModel) -> None:
        if not isinstance(options, Recipe):
            options = resolve_options(data.kind, data.models, **dict(options))
        self.data = data = data.on_working_scale()
        self.recipe, self.rule = options, options.rule
        self.rule.require_kind(data)
        self.rule.require_domain(data)
        with progress.stage(0.0, 1.0):
            self.solution = solution = options.solve(data)
        combined = solution.optimum.combined() if solution.optimum else None
        self.combined = solution.combiner.combine(data) if combined is None else combined
        scores = solution.optimum.row_scores(data) if solution.optimum else None
        self.row_scores = self.rule.row_scores(data, self.combined) if scores is None else scores
        self.objective = float(self.row_scores.sum())
        if np.isinf(self.objective):
            cells = data.reduced().on_working_scale().values
            impossible = weighted(np.fmax.reduce(cells, axis=1), data.row_weights) == -np.inf
            if impossible.any():
                raise impossible_row(data.describe_row(int(impossible.argmax())))
        self.fit = Fit(solution.combiner, self.objective, solution.certificate)


@dataclass(frozen=True, eq=False)
class LogScoreFit:
    """No weights score more than `gap` above these. `objective` is the summed log score."""

    weights: Floats
    gap: float
    objective: float


@serial_blas
def stack_log_scores(
    log_density: ArrayLike, *, row_weights: ArrayLike | None = None, prior: float = 1.0
) -> LogScoreFit:
    """The simplex weights that maximise the log score of a mixture, in the order of the columns.

    `log_density` has a row per held-out unit and a column per model; a cell may be -inf.
    `prior` is the concentration of a symmetric Dirichlet prior, 1 for none.
    """
    values = as_floats(log_density, "`log_density`")
    if values.ndim != 2 or not values.size:
        raise InvalidInputError(
            "`log_density` must have a row per unit and a column per model, and at least one of "
            f"each; its shape is {values.shape}."
        )
    mass = None if row_weights is None else as_floats(row_weights, "`row_weights`")
    if mass is not None and not (
        mass.shape == (len(values),) and (mass >= 0).all() and 0 < mass.sum() < np.inf
    ):
        raise InvalidInputError(
            f"`row_weights` must be {len(values)} finite, nonnegative numbers, not all zero."
        )
    terms = Terms() if prior == 1 else StackedScores.of({"prior": prior}).terms
    optimum = LogScore().solve(Dataset((), values, columns={"row_weights": mass}), terms)
    scores = optimum.combined()
    objective = float(scores.sum() if mass is None else scores @ mass)
    return LogScoreFit(optimum.weights, optimum.certificate.gap, objective)
