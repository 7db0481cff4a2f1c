"""What the cross-validated analyses share. A task is one fold, and yields the stacks fitted
without it; scoring waits for the summary, so that a piece stays small however many rows there are.
"""

from abc import abstractmethod
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.analyses.analysis import Analysis, AnalysisOptions, resolve_level
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.options import Options, Request
from stackledger.stacking.paired import paired_difference
from stackledger.stacking.resampling import deal_folds
from stackledger.stacking.results import Stack
from stackledger.stacking.scoring import combined, row_scores

MOST_FOLDS = 1000


class FoldedAnalysis(Analysis):
    @classmethod
    def resolve(
        cls, request: Request, settings: AnalysisOptions, options: Options, n_rows: int
    ) -> AnalysisOptions:
        if n_rows < 2:
            raise InvalidInputError(f"`{cls.kind}` holds rows out, so it needs at least two.")
        folds = request.whole_number("folds", min(10, n_rows), 2, min(n_rows, MOST_FOLDS))
        return replace(settings, folds=folds, level=resolve_level(request))

    @abstractmethod
    def stacks(self, training: Dataset) -> list[Stack | None]:
        """One stack for each contender; None where it is undefined."""

    @property
    def folds(self) -> int:
        assert self.settings.folds is not None
        units = self.data.units
        if units.count < 2:
            raise InvalidInputError(
                f"`{self.kind}` holds out whole {units.noun}s, and there is only one. Add more."
            )
        return min(self.settings.folds, units.count)

    @cached_property
    def _fold_of_row(self) -> Indices:
        return deal_folds(self.data, self.folds, self.settings.seed)

    def run(self, tasks: range) -> list[Any]:
        trainings = (self.data.reweighted(1.0 * (self._fold_of_row != fold)) for fold in tasks)
        return [[stack and asdict(stack) for stack in self.stacks(data)] for data in trainings]

    def held_out_scores(self, records: list[Any], contender: int) -> Floats | None:
        """Each row's score under the stack that was fitted without it."""
        scores = np.empty(self.data.n_rows)
        for fold, stacks in enumerate(records):
            if stacks[contender] is None:
                return None
            rows = np.flatnonzero(self._fold_of_row == fold)
            held_out = self.data.take_rows(rows)
            column = combined(held_out, Stack(**stacks[contender]))
            scores[rows] = row_scores(held_out, self.options, column)
        return scores

    def difference(self, first: Floats | None, second: Floats | None) -> dict[str, Any]:
        assert self.settings.level is not None
        if first is None or second is None:
            return {"difference": None, "standard_error": None, "interval": None}
        pair = paired_difference(first, second, self.data.units, self.settings.level)
        return pair._asdict() | {"interval": pair.interval and list(pair.interval)}
