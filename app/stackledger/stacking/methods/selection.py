"""Cross-validate several combiners, and stack them by their held-out forecasts."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from stackledger.errors import InvalidInputError, NotCertifiedError
from stackledger.stacking import progress
from stackledger.stacking.combiners.blend import with_uniform
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.paired import paired_difference
from stackledger.stacking.scoring_rules.rule import ScoringRule, Terms
from stackledger.stacking.solvers.least_squares import ridge_penalty
from stackledger.stacking.tuning import Folds, Path, Trial

# In standard errors. By chance alone a costly member would get some share half of the time.
CLEAR_LEAD = 2.0
# On a few hundred rows the best shares are mostly noise, so they are held lightly toward equality:
# by a prior under a log score, and under squared error by a ridge of so many rows' loss.
PRIOR, RIDGE_ROWS = 1.25, 32.0


class Member(NamedTuple):
    path: Path
    is_costly: bool = False
    """Then it has a share only if it is clearly ahead of all the others."""


class Selection:
    """`uniform` is the share of every forecast that is spread over the classes."""

    def __init__(
        self, folds: Folds, members: Mapping[str, Member], rule: ScoringRule, uniform: float
    ) -> None:
        self.folds, self.rule, self.names = folds, rule, list(members)
        self.trials: dict[str, Trial] = {}
        for index, (name, member) in enumerate(members.items()):
            # One that cannot be fitted on some fold has no score, and the others go on.
            with (
                progress.stage(index / len(members), (index + 1) / len(members)),
                suppress(InvalidInputError, NotCertifiedError),
            ):
                step, forecast = folds.tune(member.path, rule)
                self.trials[name] = Trial(step, with_uniform(forecast, uniform))
        self.scores = {
            name: rule.row_scores(folds.data, trial.forecast) for name, trial in self.trials.items()
        }
        plain = [name for name in self.trials if not members[name].is_costly]
        self.eligible = [n for n in self.trials if n in plain or self._is_clearly_ahead(n, plain)]

    def shares(self) -> dict[str, float]:
        shares = self._blend(self._forecasts()).weights
        return {name: share for name, share in shares.items() if share}

    def table(self, shares: Mapping[str, float]) -> dict[str, Any]:
        """The blend's own score is from shares that were fitted without the row, too."""
        data, forecasts = self.folds.data, self._forecasts()
        blended, total = np.empty(data.forecasts.shape[1:]), float(data.mass.sum())
        for fold, rows in enumerate(self.folds.rows):
            blend = self._blend(forecasts.only_rows(self.folds.fold_of_row != fold))
            blended[rows] = blend.combine(forecasts.take_rows(rows))
        result = self.rule.row_scores(data, blended)

        def line(name: str) -> dict[str, Any]:
            scores = self.scores.get(name, np.full(data.n_rows, np.nan))
            difference, error, _ = paired_difference(scores, result, data.units)
            figures = {
                "mean_score": scores.sum(),
                "difference": difference,
                "standard_error": error,
            }
            means = {key: _per_row(figure, total) for key, figure in figures.items()}
            return {"combiner": name, **means, "share": shares.get(name, 0.0)}

        return {
            "folds": len(self.folds.rows),
            "n_units": data.units.count,
            "mean_score": _per_row(result.sum(), total),
            "combiners": [line(name) for name in self.names],
        }

    def _is_clearly_ahead(self, name: str, rivals: list[str]) -> bool:
        units = self.folds.data.units
        pairs = (paired_difference(self.scores[name], self.scores[r], units) for r in rivals)
        return all(
            self.rule.sign * (gap or 0) > CLEAR_LEAD * (error or 0) for gap, error, _ in pairs
        )

    def _forecasts(self) -> Dataset:
        lines = np.stack([self.trials[name].forecast.T for name in self.eligible], axis=-2)
        return replace(self.folds.data, models=tuple(self.eligible), values=lines.T)

    def _blend(self, forecasts: Dataset) -> Stack:
        progress.report(1.0)
        totals, terms = self.rule.model_totals(forecasts), Terms(prior=PRIOR)
        if self.rule.is_quadratic and (
            unit := ridge_penalty(forecasts.outcomes, forecasts.mass, 1)
        ):
            terms = Terms(ridge=RIDGE_ROWS * totals.min() / forecasts.mass.sum() / unit)
        with suppress(InvalidInputError, NotCertifiedError):
            return Stack(forecasts.by_model(self.rule.solve(forecasts, terms).weights))
        return Stack({forecasts.models[self.rule.ranking(forecasts, totals)[0]]: 1.0})


def _per_row(total: float | None, mass: float) -> float | None:
    """JSON has no infinity."""
    return float(total / mass) if total is not None and math.isfinite(total) else None
