"""What the cross-validated analyses share. A task is one fold, and yields the stacks fitted
without it; scoring waits for the summary, so that a piece stays small however many rows there are.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Number
from stackledger.stacking.analyses.analysis import Analysis, Level, Result
from stackledger.stacking.arrays import Floats, Indices, Mask
from stackledger.stacking.combiners import load_combiner
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.paired import Paired, paired_difference
from stackledger.stacking.periods import Periods
from stackledger.stacking.recipes import Recipe
from stackledger.stacking.tuning import balanced_folds


@dataclass(frozen=True)
class HeldOutScore:
    """A total over all folds, and its paired difference from another. None is undefined."""

    score: Number | None = None
    difference: Number | None = None
    standard_error: Number | None = None
    interval: tuple[Number, Number] | None = None


@dataclass(frozen=True)
class FoldedResult(Result):
    folds: int
    level: float


@dataclass(frozen=True)
class Split:
    count: int
    fold_of_row: Indices
    training: Callable[[int], Mask]
    scored: Dataset
    """With no weight on the rows that are in no fold."""

    manner: str = ""

    def __str__(self) -> str:
        return f"{self.count} fold{'s' * (self.count > 1)}{self.manner}"

    def scores(self, recipe: Recipe, records: list[Any], contender: int) -> Floats | None:
        """Each row's, under the contender's stack that was fitted without it."""
        scores = np.zeros(self.scored.n_rows)
        for fold, stacks in enumerate(records):
            if stacks[contender] is None:
                return None
            rows = np.flatnonzero(self.fold_of_row == fold)
            held, stack = self.scored.take_rows(rows), load_combiner(stacks[contender])
            scores[rows] = recipe.rule.row_scores(held, stack.combine(held))
        return scores


class FoldedAnalysis(Analysis):
    folds: int = Field(default=10, ge=2, le=1000, description="For the cross-validated kinds.")
    level: Level

    def under(self, recipe: Recipe, n_rows: int) -> Self:
        if n_rows < 2:
            raise InvalidInputError(f"`{self.name}` holds rows out, so it needs at least two.")
        if self.folds > n_rows and "folds" in self.model_fields_set:
            raise InvalidInputError(f"`folds` cannot be more than the {n_rows} rows.")
        return self.model_copy(update={"folds": min(self.folds, n_rows)})

    @abstractmethod
    def stacks(self, training: Dataset, recipe: Recipe) -> list[Combiner | None]:
        """One for each contender; None where it is undefined."""

    def n_folds(self, data: Dataset) -> int:
        if data.units.periods:
            return self.split(data).count
        if data.units.count < 2:
            raise InvalidInputError(
                f"`{self.name}` holds out whole {data.units.noun}s, but has only one. Add more."
            )
        return min(self.folds, data.units.count)

    def split(self, data: Dataset) -> Split:
        if data.units.periods:
            return _forward_split(data, data.units.periods, self.folds)
        fold_of_row = balanced_folds(data, count := self.n_folds(data), self.seed)
        return Split(count, fold_of_row, lambda fold: fold_of_row != fold, data)

    def run(self, data: Dataset, recipe: Recipe, tasks: range) -> list[Any]:
        training = self.split(data).training
        fitted = (self.stacks(data.reweighted(training(k).astype(float)), recipe) for k in tasks)
        return [[stack and stack.stored() for stack in stacks] for stacks in fitted]

    def difference(self, split: Split, first: Floats | None, second: Floats | None) -> Paired:
        if first is None or second is None:
            return Paired(None, None, None)
        return paired_difference(first, second, split.scored.units, self.level)


def _forward_split(data: Dataset, periods: Periods, folds: int) -> Split:
    """Each stretch of time is forecast from what was known before it, so the first cannot be."""
    stretch_of_row = periods.stretches(count := min(folds + 1, periods.count))

    def training(fold: int) -> Mask:
        return periods.known_before(stretch_of_row == fold, data.columns.get("issued"))

    if not (usable := next(fold for fold in range(count) if not training(fold).any())):
        raise InvalidInputError(
            "Folds go forward in time, but no target comes by the origins of the latest rows, so "
            "there is nothing to fit on. Upload a longer backtest."
        )
    scored = data.reweighted((stretch_of_row < usable).astype(float))
    return Split(usable, stretch_of_row, training, scored, " forward in time")
