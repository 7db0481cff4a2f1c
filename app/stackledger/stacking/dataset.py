"""The one type of a matrix in memory, from the file readers to the solvers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stackledger.errors import InvalidInputError
from stackledger.schemas.columns import ID_COLUMNS, NUMBER_COLUMNS, IdColumn
from stackledger.stacking.arrays import Floats, Indices, Mask
from stackledger.stacking.cell_types import CELL_TYPES
from stackledger.stacking.cell_types.cell_type import CellType
from stackledger.stacking.options import choose
from stackledger.stacking.parallel import sum_over_blocks
from stackledger.stacking.periods import Periods
from stackledger.wording import listing

KEYWORDS = (*ID_COLUMNS, *NUMBER_COLUMNS, "clusters", "groups", "times", "issued")


@dataclass(frozen=True, eq=False)
class Labels:
    """A categorical column. `names` is a list, or a polars Series if it may be long."""

    codes: NDArray[np.integer]
    names: Any

    def __getitem__(self, rows: Indices) -> "Labels":
        return Labels(self.codes[rows], self.names)

    def rows_by_name(self) -> dict[str, Indices]:
        """The rows of each label that occurs."""
        order = np.argsort(self.codes, kind="stable")
        starts = np.flatnonzero(np.diff(self.codes[order])) + 1
        return {str(self.names[int(self.codes[rows[0]])]): rows for rows in np.split(order, starts)}


@dataclass(frozen=True, eq=False, init=False)
class Dataset:
    """Cells, rows x models and best column-major, with a table of what is known about the rows.

    `Dataset(models, values)` holds log densities, and `Dataset(models, values, y)` predictions,
    unless `scale` says otherwise. A cell of several numbers adds a last axis, which `parts` names;
    for probabilities, `y` is the position of the observed class among them.

    With `has_missing`, a cell that is all NaN is a forecast that its model did not make.

    Further keywords are `columns`, by their role:

    - those of `schemas.columns`, such as `row_weights` or `subjects`
    - `attributes.NAME` and `offsets.MODEL`, which only `columns` can name
    - `clusters` and `groups`, as `Labels`: the rows that depend on each other, and their levels
    - `times` and `issued`, as numbers on one scale: when each outcome came, and its forecast
    """

    models: tuple[str, ...]
    values: Floats
    scale: str
    columns: Mapping[str, Any]
    row_noun: str
    parts: tuple[str, ...] = field(default=(), kw_only=True)
    has_missing: bool = field(default=False, kw_only=True)

    def __init__(
        self,
        models: Sequence[str],
        values: Floats,
        y: Floats | None = None,
        *,
        scale: str | None = None,
        columns: Mapping[str, Any] | None = None,
        row_noun: str = "row",
        parts: Sequence[str] = (),
        has_missing: bool = False,
        **more: Any,
    ) -> None:
        given = {**(columns or {}), **({} if y is None else {"y": y}), **more}
        for role, column in more.items():
            if role not in KEYWORDS or (role in ID_COLUMNS and isinstance(column, Labels)):
                raise TypeError(f"{role!r} is no such column. Subjects as `Labels` are `clusters`.")
        present = {role: column for role, column in given.items() if column is not None}
        scale = scale or ("prediction" if "y" in present else "log_density")
        choose("scale", scale, CELL_TYPES, "for a matrix")
        own = {"models": tuple(models), "values": values, "scale": scale, "columns": present}
        vars(self).update(own, row_noun=row_noun, parts=tuple(parts), has_missing=has_missing)

    @property
    def cell_type(self) -> CellType:
        return CELL_TYPES[self.scale]

    @property
    def kind(self) -> str:
        return self.cell_type.kind

    @property
    def n_rows(self) -> int:
        return len(self.values)

    @property
    def forecasts(self) -> Floats:
        """The values with the models first. Each item has the shape of a combined forecast."""
        return self.values.swapaxes(0, 1)

    @property
    def y(self) -> Floats | None:
        return self.columns.get("y")

    @property
    def row_weights(self) -> Floats | None:
        return self.columns.get("row_weights")

    @property
    def record_counts(self) -> Floats | None:
        return self.columns.get("record_counts")

    @property
    def groups(self) -> Labels | None:
        return self.columns.get("groups")

    @property
    def ids(self) -> dict[IdColumn, Any]:
        """The columns that say which unit a row is."""
        return {role: self.columns[role] for role in ID_COLUMNS if role in self.columns}

    @property
    def numbers(self) -> dict[str, Floats]:
        return {role: self.columns[role] for role in NUMBER_COLUMNS if role in self.columns}

    @property
    def attributes(self) -> dict[str, Any]:
        return self.family("attributes")

    @property
    def offsets(self) -> dict[str, Floats]:
        return self.family("offsets")

    def family(self, family: str) -> dict[str, Any]:
        parts = ((*role.partition("."), column) for role, column in self.columns.items())
        return {name: column for start, _, name, column in parts if start == family}

    @property
    def outcomes(self) -> Floats:
        """NaN for a kind of cell that has no use for them."""
        if not self.cell_type.needs_outcomes:
            return np.broadcast_to(np.nan, self.n_rows)
        if self.y is None:
            raise InvalidInputError(f"scale={self.scale} needs the outcomes, as `y`.")
        return self.y

    @cached_property
    def n_counted_rows(self) -> int:
        """The rows that have weight."""
        return self.n_rows if self.row_weights is None else int((self.row_weights > 0).sum())

    @cached_property
    def mass(self) -> Floats:
        """The weight of each row: 1 where none was given."""
        return np.ones(self.n_rows) if self.row_weights is None else self.row_weights

    @cached_property
    def present(self) -> Mask | None:
        """Rows x models: the cells that hold a forecast. None if all do."""
        if not self.has_missing:
            return None
        absent = np.isnan(self.values[..., 0] if self.parts else self.values)
        return ~absent if absent.any() else None

    @property
    def missing(self) -> dict[str, int] | None:
        """For each model, the rows with weight that it did not forecast. None if there are none."""
        if self.present is None:
            return None
        counts = (~self.present[self.mass > 0]).sum(axis=0)
        return dict(zip(self.models, counts.tolist(), strict=True))

    def forecast_by(self, column: int) -> Self:
        """With no weight on the rows that this model did not forecast."""
        if self.present is None:
            return self
        return self.reweighted(self.present[:, column].astype(np.float64))

    def rows_without(self, models: Collection[str]) -> Indices:
        """Those in which none of `models` has a forecast."""
        if self.present is None:
            return np.arange(0)
        return np.flatnonzero(~self.present[:, [m in models for m in self.models]].any(axis=1))

    def require_forecasts(self, models: Collection[str]) -> None:
        if len(empty := self.rows_without(models)):
            raise InvalidInputError(
                f"None of the models {listing(list(models))} has a forecast for "
                f"{self.describe_row(int(empty[0]))}. Give one, or leave that row out.",
                row=int(empty[0]) + 1,
            )

    @cached_property
    def units(self) -> "Units":
        return Units(self)

    def describe_row(self, row: int) -> str:
        name = row_name(self.ids, row)
        return f"{self.row_noun} {name!r}" if self.ids else name

    def by_model(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.models, values.tolist(), strict=True))

    def with_columns(self, columns: Mapping[Any, Any]) -> Self:
        """None takes a column away."""
        merged = {**self.columns, **columns}
        return replace(self, columns={role: c for role, c in merged.items() if c is not None})

    def on_working_scale(self) -> Self:
        values, scale = self.cell_type.to_working(self.values), self.cell_type.working_scale
        return self if values is self.values else replace(self, values=values, scale=scale)

    def reduced(self) -> Self:
        """With one number in each cell, as an upload of only those numbers would be."""
        if not self.parts:
            return self
        cells = self.cell_type
        y = self.outcomes if cells.reduces_by_outcome else np.empty(0)
        values = cells.reduce(self.forecasts, y, self.parts).T
        reduced = replace(self, values=values, scale=cells.reduced_scale, parts=())
        return reduced if reduced.cell_type.needs_outcomes else reduced.with_columns({"y": None})

    def reweighted(self, factors: Floats) -> Self:
        """The same rows, each counted `factors` times. Nothing is copied."""
        return self.with_columns({"row_weights": self.mass * factors})

    def take_rows(self, rows: Indices) -> Self:
        columns = {role: column[rows] for role, column in self.columns.items()}
        return replace(self, values=self.values.T.take(rows, axis=-1).T, columns=columns)

    def only_rows(self, marked: Mask) -> Self:
        return self if marked.all() else self.take_rows(np.flatnonzero(marked))

    def take_models(self, models: Sequence[str]) -> Self:
        if tuple(models) == self.models:
            return self
        position = {model: column for column, model in enumerate(self.models)}
        values = np.asfortranarray(self.values.T[..., [position[model] for model in models], :].T)
        return replace(self, models=tuple(models), values=values)


def as_columns(family: str, named: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{family}.{name}": column for name, column in named.items()}


def row_name(ids: Mapping[IdColumn, Any], row: int) -> str:
    """Few of a million ids are ever shown, so none is made a Python string before then."""
    parts = (ids[role][int(row)] for role in sorted(ids, key=lambda role: role != "cohorts"))
    return "/".join(parts) or f"row {row + 1}"


class Units:
    """The independent units: subjects where rows have them, else rows. Weightless ones are none.

    Rows that have times depend on each other in a second way, which `periods` holds.
    """

    def __init__(self, data: Dataset) -> None:
        # Holding `data` itself would make a cycle, and keep its matrix alive until a collection.
        clusters: Labels | None = data.columns.get("clusters")
        self._clusters, self._ids = clusters, data.ids
        self.are_rows = clusters is None and data.n_counted_rows == data.n_rows
        self.noun = data.row_noun if clusters is None else "subject"
        codes = np.arange(data.n_rows) if clusters is None else clusters.codes
        if self.are_rows:
            self._codes = self.of_row = codes.astype(np.intp, copy=False)
        else:
            present = np.bincount(codes, data.mass) > 0
            self._codes = np.flatnonzero(present)
            # A weightless row adds nothing anywhere, so it may join any unit.
            self.of_row = np.maximum(np.cumsum(present) - 1, 0)[codes]
        self.count = len(self._codes)
        self.periods = Periods.of(data.columns.get("times"), data.mass)
        self.most_folds = self.periods.count if self.periods else self.count

    @property
    def ways(self) -> "list[Units | Periods]":
        """Those that split the rows into at least two parts."""
        both: tuple[Units | Periods | None, ...] = self, self.periods
        return [way for way in both if way and way.count > 1]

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
        if self._clusters is not None:
            return str(self._clusters.names[code])
        return row_name(self._ids, code)


def weighted(per_row: Floats, row_weights: Floats | None) -> Floats:
    """Values times row weights, along the last axis. A weightless row gives 0 even if infinite."""
    if row_weights is None:
        return per_row
    product: Floats = np.multiply(
        per_row, row_weights, out=np.zeros_like(per_row), where=row_weights > 0
    )
    return product
