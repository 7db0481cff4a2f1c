"""The weights that are best under the scoring rule itself."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from stackledger.errors import InvalidInputError, NotCertifiedError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import identical_columns, share_equally
from stackledger.stacking.methods import per_group, varying
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.methods.optimum import optimise
from stackledger.stacking.options import choose
from stackledger.stacking.scoring_rules.log_score import LogScore
from stackledger.stacking.scoring_rules.rule import ScoringRule, Terms
from stackledger.stacking.solvers.batched import Reweightings
from stackledger.stacking.solvers.constraints import CONSTRAINTS, Constraint

Total = Annotated[float, Field(ge=-1e6, le=1e6)]


class Stacking(Method):
    name, takes_missing = "stacking", True

    by: str | None = Field(
        default=None, min_length=1, description="An attribute: weights for each of its levels."
    )
    covariates: list[str] | None = Field(
        default=None,
        max_length=20,
        description="Attributes, numeric or not, with which the weights vary smoothly.",
    )
    shrinkage: float | None = Field(
        default=None,
        ge=0,
        description="With `by` or `covariates`, toward the pooled weights. Else cross-validated.",
    )

    @property
    def attribute(self) -> str | None:
        return self.by

    @property
    def needed_attributes(self) -> tuple[str, ...]:
        """All that it reads, as `groups` or from the data's `attributes`."""
        return (self.by,) if self.by else tuple(self.covariates or ())

    def under(self, rule: ScoringRule, models: tuple[str, ...]) -> Self:
        if self.covariates and self.by:
            raise InvalidInputError(
                f"`by` and `covariates` do not go together. Leave `by` out, and name {self.by!r} "
                "among the covariates."
            )
        if self.covariates and self.terms and replace(self.terms, prior=1.0) != Terms():
            raise InvalidInputError(
                "`covariates` gives weights on the simplex. Leave out `constraint`, `total`, "
                "`intercept` and `ridge`, or use `by`, which takes them."
            )
        return self.model_copy(update={"covariates": sorted({*(self.covariates or ())}) or None})

    def idle_options(self, rule: ScoringRule) -> set[str]:
        return set() if self.needed_attributes else {"shrinkage"}

    def pooled(self) -> Self:
        return self.model_copy(update={"by": None, "covariates": None, "shrinkage": None})

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        terms, shrinkage = self.terms, self.shrinkage
        assert terms
        try:
            if self.by:
                return per_group.solve(data, rule, terms, self.by, shrinkage, self.seed)
            if self.covariates:
                return varying.solve(data, rule, terms, self.covariates, shrinkage, self.seed)
            return optimise(data, rule, terms)
        except InvalidInputError:
            raise
        except (ValueError, OverflowError) as error:  # How NumPy and SciPy report an overflow.
            raise NotCertifiedError(
                "The values are too large or too small to compute with. Rescale y, the predictions "
                "and any row weights to be nearer 1."
            ) from error

    def refitter(self, data: Dataset, rule: ScoringRule) -> Callable[[Floats], Floats]:
        """Where forecasts are missing, each refit is one search from the fit to all rows."""
        if data.present is None or (terms := self.terms) is None:
            return super().refitter(data, rule)
        near = self.solve(data, rule).weights
        return lambda lines: np.array(
            [optimise(data.reweighted(f), rule, terms, near).weights for f in lines]
        )

    def seconds(self, data: Dataset, rule: ScoringRule) -> float:
        fixed, per_cell = rule.seconds
        pooled = fixed + per_cell * data.values.size * (1 + len(data.models) / 200)
        if data.present is not None:
            fixed, pooled = 0.03, 0.03 + 4e-7 * data.values.size
        if self.covariates:
            fits = varying.FOLDS * len(varying.SHRINKAGES) if self.shrinkage is None else 2
            return varying.FOLDS * pooled + fits * (3e-3 + 6e-7 * data.values.size)
        if self.by is None or data.groups is None:
            return pooled
        solves = per_group.FOLDS * len(per_group.SHRINKAGES) if self.shrinkage is None else 2
        n_levels = min(len(data.groups.names), per_group.MOST_LEVELS)
        return solves * (pooled + fixed * (n_levels - 1))


class StackedScores(Stacking):
    kinds = ("scores",)

    prior: float = Field(
        default=1.0, ge=1, le=1e15, description="Dirichlet alpha. Above 1 shrinks toward equality."
    )

    @property
    def terms(self) -> Terms:
        return Terms(prior=self.prior)

    def refitter(self, data: Dataset, rule: ScoringRule) -> Callable[[Floats], Floats]:
        """Without a prior, all refits share the densities and start from the optimum."""
        if self.prior != 1 or data.present is not None:
            return super().refitter(data, rule)
        optimum, mass = LogScore().solve(data, self.terms), data.row_weights
        problem = Reweightings(optimum.densities.relative, optimum.weights)
        copies = identical_columns(data.values, mass)
        return lambda f: share_equally(problem.solve(f if mass is None else f * mass), copies)

    def refits_at_once(self, data: Dataset) -> bool:
        is_plain = self.prior == 1 and data.present is None
        return is_plain and Reweightings.is_batched(*data.values.T.shape)


class StackedPredictions(Stacking):
    kinds = ("predictions",)

    constraint: Literal["simplex", "nonnegative", "sum_to", "none"] = Field(
        default="simplex", description="On the weights of predictions."
    )
    total: Total = Field(default=1.0, description="With constraint=sum_to: the weights' sum.")
    intercept: bool = Field(default=False, description="With loss=squared: add a constant.")
    ridge: float = Field(
        default=0.0, ge=0, le=1e15, description="With loss=squared: a penalty, relative to var(y)."
    )

    @property
    def terms(self) -> Terms:
        is_free = self.constraint == "sum_to"
        constraint = Constraint(False, self.total) if is_free else CONSTRAINTS[self.constraint]
        return Terms(constraint, intercept=self.intercept, ridge=self.ridge)

    def under(self, rule: ScoringRule, models: tuple[str, ...]) -> Self:
        allowed = dict.fromkeys(rule.constraints)
        choose("constraint", self.constraint, allowed, f"with loss={rule.name}")
        return super().under(rule, models)

    def idle_options(self, rule: ScoringRule) -> set[str]:
        idle = super().idle_options(rule) | (set() if rule.is_quadratic else {"intercept", "ridge"})
        return idle if self.constraint == "sum_to" else idle | {"total"}

    @classmethod
    def variants(cls, rule: ScoringRule) -> list[dict[str, Any]]:
        return [{"constraint": constraint} for constraint in rule.constraints]
