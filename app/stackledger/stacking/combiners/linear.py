"""The linear pool: one vector of weights, or one for each level of an attribute."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.dataset import Dataset, Labels
from stackledger.stacking.parallel import parallel_map, row_blocks
from stackledger.wording import listing

Weights = dict[str, float]


@dataclass(frozen=True)
class Stack(Combiner):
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

    def by_rows(self, groups: Labels | None, n_rows: int) -> Iterator[tuple[Indices, Weights]]:
        """Each set of rows that shares a vector. A level that is new gets the pooled one."""
        if groups is None or not self.levels or not n_rows:
            yield np.arange(n_rows), self.weights
            return
        for level, rows in groups.rows_by_name().items():
            yield rows, self.levels.get(level, self.weights)

    def combine(self, data: Dataset) -> Floats:
        combined = np.empty(data.n_rows)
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


def equal_stack(models: Sequence[str]) -> Stack:
    return Stack(dict.fromkeys(models, 1 / len(models)))


def weighted_columns(weights: Mapping[str, float], models: Sequence[str]) -> tuple[Indices, Floats]:
    """The columns of the models that have weight, and those weights."""
    position = {model: column for column, model in enumerate(models)}
    needed = {model: weight for model, weight in weights.items() if weight}
    if missing := [model for model in needed if model not in position]:
        raise InvalidInputError(
            f"There are no values for {listing(missing)}. Give them for every model with weight."
        )
    columns = np.array([position[model] for model in needed], dtype=np.intp)
    return columns, np.array(list(needed.values()), dtype=np.float64)


def _pool(data: Dataset, rows: Indices, columns: Indices, weights: Floats) -> Floats:
    def pool(block: slice) -> Floats:
        cells = (columns, block) if len(rows) == data.n_rows else np.ix_(columns, rows[block])
        return data.cell_type.pool(data.values.T[cells], weights)

    return np.concatenate(parallel_map(pool, row_blocks(len(rows), len(columns))))
