"""Arrays from parsed JSON, with errors that name the row and the column."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import INFINITIES
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.cell_type import CellType

_PLAIN_NUMBERS = {float, int}
# Shorter cells are padded, and a small request must not take much memory that way.
_MOST_PADDING = 20
_AS_IN_A_FILE = {None: "", True: "true", False: "false"}


def read_rows(
    field: str, rows: list[Any], columns: Sequence[str], *, nullable: bool = False
) -> Floats:
    """Column-major. Where `nullable`, null becomes NaN."""
    _require_shape(field, rows, width := len(columns))
    cells = _read_numbers(
        list(chain.from_iterable(rows)),
        lambda cell: f"{field}: row {cell // width + 1}, column {columns[cell % width]!r}",
        nullable=nullable,
    )
    return np.asfortranarray(cells.reshape(len(rows), width))


def read_cells(
    field: str, rows: list[Any], models: Sequence[str], cell_type: CellType, *, nullable: bool
) -> Floats:
    """Rows x models, with a third axis if the cells are lists. What a cell lacks is NaN."""
    cells = (cell for row in rows if isinstance(row, list) for cell in row if cell is not None)
    if not cell_type.has_parts or not isinstance(first := next(cells, None), list):
        return read_rows(field, rows, models, nullable=nullable)
    _require_shape(field, rows, len(models))
    flat, may_differ = list(chain.from_iterable(rows)), cell_type.scale == "draws"

    def locate(cell: int) -> str:
        return f"{field}: row {cell // len(models) + 1}, column {models[cell % len(models)]!r}"

    for at, cell in enumerate(flat):
        if cell is None and nullable:
            flat[at] = []
        elif not isinstance(cell, list) or not cell or not (may_differ or len(cell) == len(first)):
            raise InvalidInputError(
                f"{locate(at)} must be a list with a number for each {cell_type.part_noun}, as the "
                "first cell is."
                + " For a missing forecast, send `missing`: allow."
                * (cell is None),
                row=at // len(models) + 1,
                column=models[at % len(models)],
            )
    lengths = np.array(list(map(len, flat)))
    ends, depth = lengths.cumsum(), int(lengths.max())
    if len(flat) * depth > _MOST_PADDING * ends[-1] + 1e6:
        raise InvalidInputError(f"{field}: the cells differ too much in their number of draws.")

    def locate_number(at: int) -> str:
        cell = int(ends.searchsorted(at, "right"))
        return f"{locate(cell)}, number {at - ends[cell] + lengths[cell] + 1}"

    numbers = np.full((len(flat), depth), np.nan)
    numbers[np.arange(depth) < lengths[:, None]] = _read_numbers(
        list(chain.from_iterable(flat)), locate_number, nullable=nullable or may_differ
    )
    return np.asfortranarray(numbers.reshape(len(rows), len(models), depth))


def _require_shape(field: str, rows: list[Any], width: int) -> None:
    if not rows:
        raise InvalidInputError(f"{field} has no rows. Send at least one.")
    for index, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != width:
            found = f"has {len(row)} values" if isinstance(row, list) else "is not a list"
            raise InvalidInputError(
                f"{field}: row {index + 1} {found}, and there are {width} columns. "
                "Each row needs one value for each.",
                row=index + 1,
            )


def read_column(field: str, cells: list[Any], n_rows: int) -> Floats:
    _require_length(field, cells, n_rows)
    return _read_numbers(cells, lambda row: f"{field}: row {row + 1}", nullable=False)


def read_labels(field: str, cells: list[Any], n_rows: int, *, are_ids: bool = False) -> pl.Series:
    """Unless they `are_ids`, they may be true, false or null too."""
    _require_length(field, cells, n_rows)
    if set(map(type, cells)) != {str}:
        for row, cell in enumerate(cells):
            is_label = type(cell) in (str, int) or (type(cell) is float and math.isfinite(cell))
            if not (is_label or (not are_ids and (cell is None or type(cell) is bool))):
                raise InvalidInputError(f"{field}: row {row + 1} must be text or a number.")
        cells = [_AS_IN_A_FILE[c] if c is None or type(c) is bool else str(c) for c in cells]
    return pl.Series(cells, dtype=pl.String).str.strip_chars()


def _require_length(field: str, cells: list[Any], n_rows: int) -> None:
    if len(cells) != n_rows:
        raise InvalidInputError(
            f"{field} has {len(cells)} items for {n_rows} rows. Send one for each row."
        )


def _read_numbers(cells: list[Any], locate: Callable[[int], str], *, nullable: bool) -> Floats:
    if not set(map(type, cells)) <= _PLAIN_NUMBERS:
        for index, cell in enumerate(cells):
            spelled_out = isinstance(cell, str) and cell in INFINITIES
            if not (type(cell) in _PLAIN_NUMBERS or spelled_out or (cell is None and nullable)):
                found = "empty (null)" if cell is None else "not a number"
                raise InvalidInputError(
                    f'{locate(index)} is {found}. Send a number, or "-Infinity" for log 0.'
                )
    try:
        numbers = np.array(cells, dtype=np.float64)
    except OverflowError:
        index = next(i for i, cell in enumerate(cells) if type(cell) is int and abs(cell) > 1e308)
        raise InvalidInputError(f"{locate(index)} is too large for a 64-bit float.") from None
    if not nullable and (missing := np.isnan(numbers)).any():
        raise InvalidInputError(f"{locate(int(missing.argmax()))} is NaN. Send a number.")
    return numbers
