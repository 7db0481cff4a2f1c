"""A matrix of held-out scores or predictions, with what is known about its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.parallel import sum_over_blocks

Kind = Literal["scores", "predictions"]


@dataclass(frozen=True, eq=False)
class Labels:
    """A categorical column. `names` may be long and lazy, so it is only ever indexed."""

    codes: NDArray[np.integer]
    names: Sequence[str]

    def take(self, rows: Indices) -> "Labels":
        return Labels(self.codes[rows], self.names)

    def rows_by_name(self) -> dict[str, Indices]:
        """The rows of each label that occurs."""
        order = np.argsort(self.codes, kind="stable")
        starts = np.flatnonzero(np.diff(self.codes[order])) + 1
        return {str(self.names[int(self.codes[rows[0]])]): rows for rows in np.split(order, starts)}


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values` holds log densities when `y` is None, and otherwise predictions of `y`."""

    models: tuple[str, ...]
    values: Floats
    y: Floats | None = None
    row_weights: Floats | None = None
    subjects: Labels | None = None
    groups: Labels | None = None
    record_counts: NDArray[np.number] | None = None
    row_names: Sequence[str] | None = None
    row_noun: Literal["row", "subject"] = "row"

    @property
    def kind(self) -> Kind:
        return "scores" if self.y is None else "predictions"

    @property
    def n_rows(self) -> int:
        return len(self.values)

    @cached_property
    def n_counted_rows(self) -> int:
        """The rows that have weight."""
        return self.n_rows if self.row_weights is None else int((self.row_weights > 0).sum())

    @property
    def outcomes(self) -> Floats:
        assert self.y is not None, "only predictions have outcomes"
        return self.y

    @cached_property
    def mass(self) -> Floats:
        """The weight of each row: 1 where none was given."""
        return np.ones(self.n_rows) if self.row_weights is None else self.row_weights

    @cached_property
    def units(self) -> "Units":
        return Units(self)

    def describe_row(self, row: int) -> str:
        if self.row_names is None:
            return f"row {row + 1}"
        return f"{self.row_noun} {self.row_names[row]!r}"

    def by_model(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.models, values.tolist(), strict=True))

    def reweighted(self, factors: Floats) -> "Dataset":
        """The same rows, each counted `factors` times. Nothing is copied."""
        return replace(self, row_weights=self.mass * factors)

    def take_rows(self, rows: Indices) -> "Dataset":
        return Dataset(
            self.models,
            self.values.T[:, rows].T,
            y=None if self.y is None else self.y[rows],
            row_weights=None if self.row_weights is None else self.row_weights[rows],
            subjects=None if self.subjects is None else self.subjects.take(rows),
            groups=None if self.groups is None else self.groups.take(rows),
        )

    def take_models(self, columns: Sequence[int]) -> "Dataset":
        models = tuple(self.models[column] for column in columns)
        return replace(self, models=models, values=self.values.T[list(columns)].T)


class Units:
    """The independent units: subjects where rows have them, else rows. Weightless ones are none."""

    def __init__(self, data: Dataset) -> None:
        # Holding `data` itself would make a cycle, and keep its matrix alive until a collection.
        self._subjects, self._row_names = data.subjects, data.row_names
        self.are_rows = data.subjects is None and data.n_counted_rows == data.n_rows
        self.noun = data.row_noun if data.subjects is None else "subject"
        codes = np.arange(data.n_rows) if data.subjects is None else data.subjects.codes
        if self.are_rows:
            self._codes = self.of_row = codes.astype(np.intp, copy=False)
        else:
            present = np.bincount(codes, data.mass) > 0
            self._codes = np.flatnonzero(present)
            # A weightless row adds nothing anywhere, so it may join any unit.
            self.of_row = np.maximum(np.cumsum(present) - 1, 0)[codes]
        self.count = len(self._codes)

    def sums(self, per_row: Floats) -> Floats:
        """Totals per unit of values that already carry their row weights."""
        if self.are_rows:
            return per_row
        return np.bincount(self.of_row, per_row, self.count).astype(np.float64, copy=False)

    def block_sums(
        self, chosen: Indices, lines_at: Callable[[Indices], Floats], n_lines: int
    ) -> Floats:
        """Lines by chosen units: the totals of `lines_at(rows)`, reading only those units' rows."""
        if self.are_rows:
            return lines_at(chosen)
        position = np.full(self.count, -1)
        position[chosen] = np.arange(len(chosen))
        rows = np.flatnonzero((position >= 0)[self.of_row])

        def totals(block: slice) -> Floats:
            owners = position[self.of_row[rows[block]]]
            lines = lines_at(rows[block])
            return np.array([np.bincount(owners, line, len(chosen)) for line in lines])

        return sum_over_blocks(totals, len(rows), n_lines)

    def name(self, unit: int) -> str:
        code = int(self._codes[unit])
        if self._subjects is not None:
            return str(self._subjects.names[code])
        return f"row {code + 1}" if self._row_names is None else str(self._row_names[code])


def weighted(per_row: Floats, row_weights: Floats | None) -> Floats:
    """Values times row weights, along the last axis. A weightless row gives 0 even if infinite."""
    if row_weights is None:
        return per_row
    product: Floats = np.multiply(
        per_row, row_weights, out=np.zeros_like(per_row), where=row_weights > 0
    )
    return product
