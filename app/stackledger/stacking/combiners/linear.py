"""The linear pool: one vector of weights, or one for each level of an attribute."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stackledger.stacking.arrays import Floats, Forecast, Indices
from stackledger.stacking.combiners.pooling import pool_rows, row_shares
from stackledger.stacking.combiners.recorded import RecordedCombiner, columns_of
from stackledger.stacking.dataset import Dataset, Labels
from stackledger.stacking.parallel import parallel_map, row_blocks

Weights = dict[str, float]


@dataclass(frozen=True)
class Stack(RecordedCombiner):
    """`weights` are by model. One without weight may be missing from the data."""

    tag: ClassVar[str] = "linear"
    intercept: float | None = None

    @property
    def levels(self) -> Mapping[str, Weights]:
        return {}

    @property
    def needed_models(self) -> tuple[str, ...]:
        vectors = [self.weights, *self.levels.values()]
        return tuple(model for model in self.weights if any(v.get(model) for v in vectors))

    @property
    def takes_missing(self) -> bool:
        return True

    def by_rows(self, groups: Labels | None, n_rows: int) -> Iterator[tuple[Indices, Weights]]:
        """Each set of rows that shares a vector. A level that is new gets the pooled one."""
        if groups is None or not self.levels or not n_rows:
            yield np.arange(n_rows), self.weights
            return
        for level, rows in groups.rows_by_name().items():
            yield rows, self.levels.get(level, self.weights)

    def weights_at(self, data: Dataset) -> Floats:
        """Rows x models, in the order of `weights`, before any forecast is found missing."""
        by_row = np.empty((data.n_rows, len(self.weights)))
        for rows, weights in self.by_rows(data.groups, data.n_rows):
            by_row[rows] = [weights.get(model, 0.0) for model in self.weights]
        return by_row

    def combine(self, data: Dataset) -> Forecast:
        self.require_parts(data)
        if data.present is not None or data.cell_type.is_mixed:
            combined = pool_rows(data, row_shares(data, [*self.weights], self.weights_at(data)))
        else:
            combined = np.empty((data.n_rows, *data.values.shape[2:]), order="F")
            for rows, weights in self.by_rows(data.groups, data.n_rows):
                combined[rows] = _pool(data, rows, *weighted_columns(weights, data.models))
        return combined + self.intercept if self.intercept else combined


@dataclass(frozen=True, kw_only=True)
class GroupedStack(Stack):
    tag: ClassVar[str] = "per_group"
    by: str
    group_weights: dict[str, Weights]
    shrinkage: float = 0.0

    @property
    def levels(self) -> Mapping[str, Weights]:
        return self.group_weights

    @property
    def needed_attribute(self) -> str:
        return self.by

    def rows_outside(self, data: Dataset) -> dict[str, int]:
        by_level = data.groups.rows_by_name() if data.groups else {}
        unseen = (rows for level, rows in by_level.items() if level not in self.group_weights)
        return {self.by: sum(int(np.count_nonzero(data.mass[rows])) for rows in unseen)}


def equal_stack(models: Sequence[str]) -> Stack:
    return Stack({model: 1 / len(models) for model in models})


def first_present(ranking: Sequence[str], models: Sequence[str]) -> Stack:
    """Each weight is lost in rounding beside the one before, so it counts only in its absence."""
    weights = {model: 1e-17**place for place, model in enumerate(ranking)}
    return Stack({model: weights.get(model, 0.0) for model in models})


def weighted_columns(weights: Mapping[str, float], models: Sequence[str]) -> tuple[Indices, Floats]:
    """The columns of the models that have weight, and those weights."""
    needed = {model: weight for model, weight in weights.items() if weight}
    return columns_of(needed, models, "with weight"), np.array(
        list(needed.values()), dtype=np.float64
    )


def _pool(data: Dataset, rows: Indices, columns: Indices, weights: Floats) -> Floats:
    def pool(block: slice) -> Floats:
        cells = (columns, block) if len(rows) == data.n_rows else np.ix_(columns, rows[block])
        return data.cell_type.pool(data.values.T[..., *cells], weights)

    blocks = row_blocks(len(rows), len(columns) * max(1, len(data.parts)))
    return np.concatenate(parallel_map(pool, blocks), axis=-1).T
