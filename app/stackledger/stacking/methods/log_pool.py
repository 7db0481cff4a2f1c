"""The log pool: each model's probabilities raised to a power, multiplied, and renormalised."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.log_linear import LogPool
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import identical_columns, share_equally
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.scoring_rules.rule import ScoringRule
from stackledger.stacking.solvers.softmax import SoftmaxProblem
from stackledger.stacking.tuning import counted_rows, follow, tuned

# The least change to the probabilities comes first, and so wins a tie.
FLOORS = (1e-6, 1e-4, 1e-2)
# The penalty keeps slopes and intercepts far from this. The solver wants a bound for each.
UNBOUNDED = -1e3

Penalty = Annotated[float, Field(ge=1e-3, le=1e15)]
PENALTY = "On squared coefficients. Else 1 for log_pool, and cross-validated for a linear meta."


class LogPooling(Method):
    name, kinds, gives_weights = "log_pool", ("probabilities",), False

    floor: float | None = Field(
        default=None,
        ge=1e-15,
        le=0.1,
        description="For log_pool: a lower probability counts as this. Else cross-validated.",
    )
    linear_terms: bool = Field(
        default=False, description="For log_pool: add a multiple of each probability to its log."
    )
    penalty: Penalty = Field(default=1.0, description=PENALTY)
    intercept_penalty: Penalty | None = Field(
        default=None,
        description="For log_pool: on the classes' squared intercepts. Else `penalty`.",
    )

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        data = counted_rows(data)
        if self.floor is None:
            return tuned(self.path, data, rule, self.seed)
        return follow(self.path, data, 0)

    def path(self, data: Dataset) -> Iterator[Solution]:
        """The penalty pulls toward the models' geometric mean."""
        n_models, point = len(data.models), None
        n_free = n_models * self.linear_terms + len(data.parts)
        centre = np.append(np.full(n_models, 1 / n_models), np.zeros(n_free))
        lowest = np.append(np.zeros(n_models), np.full(n_free, UNBOUNDED))
        penalties = np.full(len(centre), self.penalty)
        penalties[-len(data.parts) :] = self.intercept_penalty or self.penalty
        copies = identical_columns(data.values, None)
        for floor in FLOORS if self.floor is None else (self.floor,):

            def features(rows: slice, floor: float = floor) -> Floats:
                lines = data.values[rows].T.swapaxes(0, 1)
                terms = np.empty((1 + self.linear_terms, *lines.shape))
                np.log(np.maximum(lines, floor, out=terms[0]), out=terms[0])
                terms[1:] = lines
                return terms.reshape(-1, *lines.shape[1:])

            observed = data.outcomes.astype(np.intp)
            problem = SoftmaxProblem(features, observed, data.mass, centre, penalties, lowest)
            point, certificate = problem.solve(point)
            shared, intercepts = np.split(point, [-len(data.parts)])
            exponents, *slopes = map(
                data.by_model, share_equally(shared.reshape(-1, n_models), copies)
            )
            pool = LogPool(
                {},
                parts=list(data.parts),
                intercepts=dict(zip(data.parts, intercepts.tolist(), strict=True)),
                exponents=exponents,
                slopes=slopes[0] if slopes else {},
                floor=floor,
            )
            yield Solution(pool, certificate)

    def seconds(self, data: Dataset, rule: ScoringRule) -> float:
        solves = 1 if self.floor else 10
        return solves * (3e-3 + 1.5e-7 * data.values.size * (1 + len(data.models) / 50))


CALIBRATED = LogPooling(floor=0.003, linear_terms=True, penalty=5.0)
"""Settings that need no tuning: they did well on thirty public tables of 70 to 3,800 rows."""
