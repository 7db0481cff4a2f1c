"""A meta-model, which learns the outcome from all the cells of a row."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from stackledger.errors import InvalidInputError
from stackledger.stacking.combiners.log_linear import Logistic
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.boosting import boosting_path
from stackledger.stacking.methods.log_pool import CALIBRATED, PENALTY, Penalty
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.methods.stacking import StackedPredictions
from stackledger.stacking.scoring_rules.rule import ScoringRule
from stackledger.stacking.solvers.logistic import LogisticProblem
from stackledger.stacking.tuning import counted_rows, follow, tuned

PENALTIES = (100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.001)
MOST_COEFFICIENTS = 250_000


class Meta(Method):
    name, kinds, gives_weights = "meta", ("predictions", "probabilities"), False

    learner: Literal["linear", "boosting"] = Field(
        default="linear", description="For meta: logistic or ridge regression, or boosted trees."
    )
    penalty: Penalty | None = Field(default=None, description=PENALTY)
    square_roots: bool = Field(
        default=False, description="For a linear meta: regress on the probabilities' square roots."
    )

    def under(self, rule: ScoringRule, models: tuple[str, ...]) -> Self:
        if rule.kind == "predictions" and not rule.is_quadratic:
            raise InvalidInputError(
                f"method=meta learns the mean, which does not suit loss={rule.name}. Use "
                "loss=squared, or method=auto."
            )
        return self

    def idle_options(self, rule: ScoringRule) -> set[str]:
        if self.learner == "boosting":
            return {"penalty", "square_roots"}
        return set() if rule.kind == "probabilities" else {"square_roots"}

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        path = partial(self.path, rule=rule)
        if self.penalty is None:
            return tuned(path, counted_rows(data, most_mean=1.0), rule, self.seed)
        return follow(path, counted_rows(data), 0)

    def path(self, data: Dataset, rule: ScoringRule) -> Iterator[Solution]:
        if n_coefficients(data) > MOST_COEFFICIENTS:
            raise InvalidInputError(
                f"method=meta allows {MOST_COEFFICIENTS:,} for models x classes x classes. Use "
                "method=log_pool or method=auto."
            )
        if self.learner == "boosting":
            start = CALIBRATED.solve(data, rule) if data.parts else _ridge(data, rule, 1.0)
            return boosting_path(data, start.combiner)
        penalties = PENALTIES if self.penalty is None else (self.penalty,)
        if data.parts:
            return _logistic_path(data, penalties, self.square_roots)
        return (_ridge(data, rule, penalty) for penalty in penalties)

    def seconds(self, data: Dataset, rule: ScoringRule) -> float:
        return (0.05 + 3e-6 * data.values.size) * (1 if self.learner == "linear" else 5)

    @classmethod
    def variants(cls, rule: ScoringRule) -> list[dict[str, Any]]:
        return [{}] if rule.kind == "probabilities" else []


def n_coefficients(data: Dataset) -> int:
    return len(data.models) * max(1, len(data.parts)) ** 2


def _ridge(data: Dataset, rule: ScoringRule, penalty: float) -> Solution:
    ridge = StackedPredictions(constraint="none", intercept=True, ridge=penalty)
    return Solution(ridge.solve(data, rule).combiner)


def _logistic_path(
    data: Dataset, penalties: tuple[float, ...], square_roots: bool
) -> Iterator[Solution]:
    """The penalty pulls toward the classes' frequencies, where each counts half a row more."""
    n_classes, observed = len(data.parts), data.outcomes.astype(np.intp)
    lines = np.ones((data.values[0].size + 1, data.n_rows))
    lines[:-1] = data.values.T.reshape(-1, data.n_rows)
    if square_roots:
        np.sqrt(lines, out=lines)
    means = lines[:-1] @ data.mass / data.mass.sum()
    lines[:-1] -= means[:, None]
    usual = np.log(np.bincount(observed, data.mass, n_classes) + 0.5)
    offsets = np.broadcast_to(usual[:, None], (n_classes, data.n_rows))
    problem = LogisticProblem(lines, offsets, observed, data.mass)
    matrix = np.zeros((n_classes, len(lines)))
    for penalty in penalties:
        matrix = problem.solve(penalty, matrix)
        intercepts = usual + matrix[:, -1] - matrix[:, :-1] @ means
        by_model = matrix[:, :-1].reshape(n_classes, n_classes, -1).T
        yield Solution(
            Logistic(
                {},
                parts=list(data.parts),
                intercepts=dict(zip(data.parts, intercepts.tolist(), strict=True)),
                coefficients=dict(zip(data.models, by_model.tolist(), strict=True)),
                square_roots=square_roots,
            )
        )
