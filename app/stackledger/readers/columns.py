"""Loads a file's columns into arrays, keeping the first cell that should be a number and is not."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stackledger.readers.grid import Cells
from stackledger.readers.notation import MISSING, PADDING, Notation
from stackledger.stacking.arrays import Floats


@dataclass(frozen=True, order=True)
class BadCell:
    row: int
    column: int
    text: str


def fill_columns(
    cells: Cells, numbers: dict[int, Floats], labels: list[int], optional: Container[int] = ()
) -> tuple[dict[int, pl.Series], BadCell | None]:
    """Writes into the arrays of `numbers`, with NaN for bad cells, and returns the labels.

    In an `optional` column, a cell that is empty or says so is not bad.
    """
    pieces: dict[int, list[pl.Series]] = {column: [] for column in labels}
    first_bad: BadCell | None = None
    start = 0
    for batch in cells.batches:
        stop = start + len(next(iter(batch.values())))
        bad = []
        for column, target in numbers.items():
            piece = target[start:stop]
            with np.errstate(all="ignore"):
                piece[:] = _as_numbers(batch[column], cells.notation)
            if first_bad is None and np.isnan(piece.min(initial=0.0)):
                rows = np.flatnonzero(np.isnan(piece))[: None if column in optional else 1]
                texts = _as_labels(batch[column][rows])
                is_bad = ~texts.str.to_lowercase().is_in(MISSING if column in optional else ())
                bad += [
                    BadCell(start + int(rows[at]), column, texts[at])
                    for at in is_bad.arg_true()[:1]
                ]
        first_bad = first_bad or min(bad, default=None)
        for column in labels:
            pieces[column].append(_as_labels(batch[column]))
        start = stop
    return {column: pl.concat(parts).rechunk() for column, parts in pieces.items()}, first_bad


def _as_numbers(cells: pl.Series | NDArray[Any], notation: Notation) -> NDArray[Any]:
    if not isinstance(cells, pl.Series):
        return cells
    if cells.dtype == pl.String:
        return notation.parse(cells).to_numpy()
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64).to_numpy()
    return np.full(len(cells), np.nan)


def _as_labels(cells: pl.Series | NDArray[Any]) -> pl.Series:
    series = cells if isinstance(cells, pl.Series) else pl.Series(cells.astype(np.float64))
    labels = series.cast(pl.String).fill_null("")
    if series.dtype.is_float():
        return labels.str.strip_suffix(".0")
    return labels.str.strip_chars(PADDING) if series.dtype == pl.String else labels
