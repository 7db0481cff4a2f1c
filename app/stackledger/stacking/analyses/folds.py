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
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners import load_combiner
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.paired import Paired, paired_difference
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
        if data.units.count < 2:
            raise InvalidInputError(
                f"`{self.name}` holds out whole {data.units.noun}s, but has only one. Add more."
            )
        return min(self.folds, data.units.count)

    def run(self, data: Dataset, recipe: Recipe, tasks: range) -> list[Any]:
        fold_of_row = balanced_folds(data, self.n_folds(data), self.seed)
        fitted = (self.stacks(data.reweighted(1.0 * (fold_of_row != k)), recipe) for k in tasks)
        return [[stack and stack.stored() for stack in stacks] for stacks in fitted]

    def scorer(
        self, data: Dataset, recipe: Recipe, records: list[Any]
    ) -> Callable[[int], Floats | None]:
        """From a contender to each row's score under the stack that was fitted without it."""
        fold_of_row = balanced_folds(data, len(records), self.seed)

        def held_out_scores(contender: int) -> Floats | None:
            scores = np.empty(data.n_rows)
            for fold, stacks in enumerate(records):
                if stacks[contender] is None:
                    return None
                rows = np.flatnonzero(fold_of_row == fold)
                held, stack = data.take_rows(rows), load_combiner(stacks[contender])
                scores[rows] = recipe.rule.row_scores(held, stack.combine(held))
            return scores

        return held_out_scores

    def difference(self, data: Dataset, first: Floats | None, second: Floats | None) -> Paired:
        if first is None or second is None:
            return Paired(None, None, None)
        return paired_difference(first, second, data.units, self.level)
