"""One level's weights, fitted as if it had `shrinkage` more rows that favour the pooled ones."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stackledger.stacking.arrays import Floats, Indices, Mask
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import identical_columns, share_equally
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.methods.optimum import optimise
from stackledger.stacking.resampling import representative_rows
from stackledger.stacking.scoring_rules.rule import ScoringRule, Terms
from stackledger.stacking.solvers.certificate import Certificate
from stackledger.stacking.solvers.densities import Densities
from stackledger.stacking.solvers.log_score import LogScoreProblem

FEWEST_ANCHORS, ANCHORS_PER_MODEL = 128, 8


class Pooled:
    """The fit to all rows. It drops the solver's arrays, so that the levels can take the memory."""

    def __init__(
        self, data: Dataset, rule: ScoringRule, terms: Terms, near: Floats | None = None
    ) -> None:
        solution = optimise(data, rule, terms, near)
        assert isinstance(solution.combiner, Stack)
        self.data, self.rule, self.terms = data, rule, terms
        self.weights, self.certificate = solution.weights, solution.certificate
        self.stack = solution.combiner
        self.mass = float(data.mass.sum())

    @cached_property
    def copies(self) -> list[list[int]]:
        return identical_columns(self.data.values, self.data.row_weights)

    @cached_property
    def anchors(self) -> tuple[Indices, Floats, Floats]:
        """Rows, outcomes that follow the pooled forecast, and shares that sum to 1.

        However few they are, no weights score better on them than the pooled ones.
        """
        count = max(FEWEST_ANCHORS, ANCHORS_PER_MODEL * len(self.weights))
        rows, shares = representative_rows(self.data, count)
        forecast = self.stack.combine(self.data.take_rows(rows))
        if forecast.ndim == 1:
            return rows, forecast, shares
        # Each class is the outcome as often as it is forecast to be.
        row, outcome = np.nonzero(forecast)
        return rows[row], outcome.astype(np.float64), shares[row] * forecast[row, outcome]


@dataclass(frozen=True, eq=False)
class Level(ABC):
    data: Dataset
    rows: Indices

    @abstractmethod
    def solve(self, pooled: Pooled, shrinkage: float) -> tuple[Stack, Certificate | None]: ...

    @abstractmethod
    def held_out_gains(self, pooled: Pooled, held: Mask, shrinkages: Floats) -> Iterator[float]:
        """The score of the `held` rows at each shrinkage, signed so that higher is better."""


class MixtureLevel(Level):
    """Scores have no outcome to imagine, so the extra rows are shrinkage * sum v[m] log w[m]."""

    @cached_property
    def _relative(self) -> Floats:
        data = self.data
        return Densities.from_logs(
            data.values, data.row_weights, data.describe_row, self.rows
        ).relative

    def solve(self, pooled: Pooled, shrinkage: float) -> tuple[Stack, Certificate]:
        mass = self.data.mass[self.rows]
        problem = LogScoreProblem(self._relative, mass, shrinkage * pooled.weights)
        point = problem.at(share_equally(problem.solve(pooled.weights).weights, pooled.copies))
        return Stack(self.data.by_model(point.weights)), problem.certify(point)

    def held_out_gains(self, pooled: Pooled, held: Mask, shrinkages: Floats) -> Iterator[float]:
        mass, weights = self.data.mass[self.rows], pooled.weights
        for shrinkage in shrinkages:
            if shrinkage < np.inf and not held.all():
                problem = LogScoreProblem(self._relative, mass * ~held, shrinkage * pooled.weights)
                weights = problem.solve(weights, aim=1e-7).weights
            # The floor on densities keeps one impossible row from tying every candidate.
            yield float((mass * held) @ np.log(weights @ self._relative))


class AnchoredLevel(Level):
    """The extra rows are real ones to the rule, so its own solver and certificate apply."""

    def solve(self, pooled: Pooled, shrinkage: float) -> tuple[Stack, Certificate]:
        data, rows = self.data, self.rows
        y, mass = data.outcomes[rows], data.mass[rows]
        # The levels share the ridge, or a small one would be pulled toward zero.
        ridge = pooled.terms.ridge * float(mass.sum()) / pooled.mass
        terms = replace(pooled.terms, prior=1.0, ridge=ridge)
        if shrinkage:
            anchors, outcomes, shares = pooled.anchors
            rows, y = np.append(rows, anchors), np.append(y, outcomes)
            mass = np.append(mass, shrinkage * shares)
        padded = data.take_rows(rows).with_columns({"y": y, "row_weights": mass})
        optimum = pooled.rule.solve(padded, terms)
        return Stack(data.by_model(optimum.weights), optimum.intercept), optimum.certificate

    def held_out_gains(self, pooled: Pooled, held: Mask, shrinkages: Floats) -> Iterator[float]:
        training, test = replace(self, rows=self.rows[~held]), self.data.take_rows(self.rows[held])
        rule, stack = pooled.rule, pooled.stack
        for shrinkage in shrinkages:
            if shrinkage < np.inf and not held.all():
                stack = training.solve(pooled, shrinkage)[0]
            yield rule.sign * float(rule.row_scores(test, stack.combine(test)).sum())


class AveragedLevel(Level):
    """Where no extra rows can be imagined: the mean of its own optimum, which is what is certified,
    and the pooled weights, counted as its rows and as `shrinkage` rows."""

    def solve(self, pooled: Pooled, shrinkage: float) -> tuple[Stack, Certificate | None]:
        own = self._own(pooled)
        return self._shrunk(own.weights, pooled, shrinkage), own.certificate

    def held_out_gains(self, pooled: Pooled, held: Mask, shrinkages: Floats) -> Iterator[float]:
        training, test = replace(self, rows=self.rows[~held]), self.data.take_rows(self.rows[held])
        rule, own = pooled.rule, None if held.all() else training._own(pooled).weights
        for shrinkage in shrinkages:
            stack = pooled.stack if own is None else training._shrunk(own, pooled, shrinkage)
            yield rule.sign * float(rule.row_scores(test, stack.combine(test)).sum())

    def _own(self, pooled: Pooled) -> Solution:
        own, terms = self.data.take_rows(self.rows), replace(pooled.terms, prior=1)
        return optimise(own, pooled.rule, terms, pooled.weights)

    def _shrunk(self, own: Floats, pooled: Pooled, shrinkage: float) -> Stack:
        share = 1 / (1 + shrinkage / self.data.mass[self.rows].sum())
        return Stack(self.data.by_model(share * own + (1 - share) * pooled.weights))
