"""What should the weights sum to? The cross-validated loss under each total, with signs free."""

from dataclasses import replace
from typing import Any

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.analyses.analysis import AnalysisOptions
from stackledger.stacking.analyses.cost import fit_seconds
from stackledger.stacking.analyses.folds import FoldedAnalysis
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.fitting import solve, stack_of
from stackledger.stacking.losses import loss_of
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.methods.stacked_predictions import TOTAL_RULE, is_valid_total
from stackledger.stacking.options import Options, Request, checked_number
from stackledger.stacking.results import Stack
from stackledger.stacking.scoring import score_label
from stackledger.stacking.wording import figure

DEFAULT_TOTALS = [step / 20 for step in range(41)]
MOST_TOTALS = 201


class TotalProfile(FoldedAnalysis):
    kind = "total_profile"

    @classmethod
    def resolve(
        cls, request: Request, settings: AnalysisOptions, options: Options, n_rows: int
    ) -> AnalysisOptions:
        if options.constraint is None or "sum_to" not in loss_of(options).constraints:
            raise InvalidInputError(
                "`total_profile` needs a fit of predictions by method=stacking, with squared, "
                "absolute or pinball loss. For other fits, use `cross_validation`."
            )
        totals = request.take("totals", DEFAULT_TOTALS)
        if not isinstance(totals, list | tuple) or not 1 <= len(totals) <= MOST_TOTALS:
            raise InvalidInputError(f"`totals` must be a list of 1 to {MOST_TOTALS} numbers.")
        checked = {checked_number("Each total", m, TOTAL_RULE, is_valid_total) for m in totals}
        return replace(super().resolve(request, settings, options, n_rows), totals=sorted(checked))

    @property
    def _totals(self) -> list[float]:
        assert self.settings.totals is not None
        return self.settings.totals

    def workload(self) -> tuple[int, float]:
        fits = 2 if self.options.loss == "squared" else len(self._totals)
        return self.folds, fits * fit_seconds(self.data, self.options)

    def stacks(self, training: Dataset) -> list[Stack | None]:
        def at(total: float) -> Solution:
            return solve(training, replace(self.options, constraint="sum_to", total=total))

        if self.options.loss != "squared":
            return [stack_of(training, at(total)) for total in self._totals]
        # The Lagrange system is linear in the total, so two solutions give all the others.
        zero, one = at(0.0), at(1.0)
        return [
            Stack(
                training.by_model((1 - total) * zero.weights + total * one.weights),
                (1 - total) * (zero.intercept or 0.0) + total * (one.intercept or 0.0),
            )
            for total in self._totals
        ]

    def summarise(self, records: list[Any]) -> dict[str, Any]:
        totals, mass = self._totals, float(self.data.mass.sum())
        nearest_one = int(np.abs(np.array(totals) - 1).argmin())
        reference, profile = self.held_out_scores(records, nearest_one), []
        for index, total in enumerate(totals):
            scores = self.held_out_scores(records, index)
            assert scores is not None
            score = float(scores.sum())
            point = {"total": total, "score": score, "mean": score / mass}
            profile.append(point | self.difference(scores, reference))
        best = min(profile, key=lambda point: point["score"])
        summary = (
            f"Over {self.folds} folds, the {score_label(self.data, self.options)} is lowest when "
            f"the weights sum to {best['total']:g}"
        )
        if len(totals) > 1 and best["total"] in (totals[0], totals[-1]):
            summary += ", at the edge of the totals tried"
        if best["standard_error"]:
            summary += (
                f"; that minus the loss at {totals[nearest_one]:g} is "
                f"{figure(best['difference'], signed=True)}, "
                f"with a standard error of {figure(best['standard_error'], 3)}"
            )
        free = solve(self.data, replace(self.options, constraint="none", total=None))
        return {
            "summary": summary + ".",
            "folds": self.folds,
            "level": self.settings.level,
            "best_total": best["total"],
            "reference_total": totals[nearest_one],
            "unconstrained_total": float(free.weights.sum()),
            "profile": profile,
        }
