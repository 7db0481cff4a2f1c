"""What should the weights sum to? The cross-validated loss under each total, with signs free."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Number
from stackledger.stacking.analyses.folds import FoldedAnalysis, FoldedResult, HeldOutScore
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.methods.stacking import Total
from stackledger.stacking.recipes import Recipe
from stackledger.wording import figure


@dataclass(frozen=True, kw_only=True)
class ProfilePoint(HeldOutScore):
    """The difference is from the `reference_total`."""

    total: float
    mean: Number


@dataclass(frozen=True)
class TotalProfileResult(FoldedResult):
    best_total: float
    reference_total: float
    unconstrained_total: float
    profile: list[ProfilePoint]


class TotalProfile(FoldedAnalysis):
    name, result = "total_profile", TotalProfileResult

    totals: list[Total] = Field(
        default=[step / 20 for step in range(41)],
        min_length=1,
        max_length=201,
        description="For total_profile: the totals to try. Else 0 to 2, in steps of 0.05.",
    )

    def under(self, recipe: Recipe, n_rows: int) -> Self:
        if "constraint" not in recipe.applicable or "sum_to" not in recipe.rule.constraints:
            raise InvalidInputError(
                "`total_profile` needs a fit of predictions by method=stacking, with a loss that "
                "allows constraint=sum_to. For other fits, use `cross_validation`."
            )
        return super().under(recipe, n_rows).model_copy(update={"totals": sorted({*self.totals})})

    def workload(self, data: Dataset, recipe: Recipe) -> tuple[int, float]:
        if data.present is not None:
            raise InvalidInputError(
                "Some forecasts are missing, so the weights must sum to 1. Use `cross_validation`."
            )
        fits = 2 if recipe.rule.is_quadratic else len(self.totals)
        return self.n_folds(data), fits * recipe.seconds(data)

    def stacks(self, training: Dataset, recipe: Recipe) -> list[Combiner | None]:
        if not recipe.rule.is_quadratic:
            return [_solve(training, recipe, "sum_to", total).combiner for total in self.totals]
        # The Lagrange system is linear in the total, so two solutions give all the others.
        zero, one = (_solve(training, recipe, "sum_to", total).optimum for total in (0.0, 1.0))
        assert zero
        assert one
        return [
            Stack(
                training.by_model((1 - total) * zero.weights + total * one.weights),
                (1 - total) * (zero.intercept or 0.0) + total * (one.intercept or 0.0),
            )
            for total in self.totals
        ]

    def summarise(self, data: Dataset, recipe: Recipe, records: list[Any]) -> TotalProfileResult:
        totals, split = self.totals, self.split(data)
        nearest_one = int(np.abs(np.array(totals) - 1).argmin())
        reference = split.scores(recipe, records, nearest_one)
        mass, profile = float(split.scored.mass.sum()), []
        for index, total in enumerate(totals):
            scores = split.scores(recipe, records, index)
            assert scores is not None
            score, pair = float(scores.sum()), self.difference(split, scores, reference)
            profile.append(ProfilePoint(score, *pair, total=total, mean=score / mass))
        best = min(profile, key=lambda point: point.mean)
        summary = (
            f"Over {split}, the {recipe.rule.label} is lowest when the weights sum to "
            f"{best.total:g}"
        )
        if len(totals) > 1 and best.total in (totals[0], totals[-1]):
            summary += ", at the edge of the totals tried"
        if best.standard_error:
            summary += (
                f"; that minus the loss at {totals[nearest_one]:g} is "
                f"{figure(best.difference or 0, signed=True)}, "
                f"with a standard error of {figure(best.standard_error, 3)}"
            )
        free = float(_solve(data, recipe, "none", 1.0).weights.sum())
        return TotalProfileResult(
            summary + ".", len(records), self.level, best.total, totals[nearest_one], free, profile
        )


def _solve(data: Dataset, recipe: Recipe, constraint: str, total: float) -> Solution:
    method = recipe.method.pooled().model_copy(update={"constraint": constraint, "total": total})
    return method.solve(data, recipe.rule)
