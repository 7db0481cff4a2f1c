"""What every format is reduced to: named columns that have no meaning yet."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from numpy.typing import NDArray

from stackledger.readers.notation import Notation
from stackledger.readers.table import FileReading
from stackledger.stacking.arrays import Indices

# Consecutive rows, by column position. Text that should be a number is parsed later.
Batch = Mapping[int, pl.Series | NDArray[Any]]


@dataclass(frozen=True)
class Wanted:
    """The columns to load, and a check to call with a row count before allocating for it."""

    numbers: Sequence[int]
    labels: Sequence[int]
    check_rows: Callable[[int], None]


@dataclass(frozen=True)
class Cells:
    """`lines` holds each row's line number, in the formats that people see and edit as lines."""

    n_rows: int
    batches: Iterable[Batch]
    lines: Indices | None = None
    notation: Notation = field(default_factory=Notation)


@dataclass(frozen=True)
class Grid:
    """`numeric` says which columns have a number in their first rows.

    `headerless` is true where the header was taken from the option `models`. `blank` columns
    have neither a name nor anything in their first rows, like the margin of a sheet.
    """

    file: FileReading
    header: Sequence[str]
    numeric: Sequence[bool]
    load: Callable[[Wanted], Cells]
    headerless: bool = False
    blank: frozenset[int] = frozenset()


def place(file: FileReading, number: int) -> str:
    """Words for a line of a text file, or for a row of any other."""
    if file.sheet is not None:
        return f"row {number} of sheet {file.sheet!r} in {file.name}"
    return f"{'line' if file.encoding else 'row'} {number} of {file.name}"
