"""Puts the rows of several tables of the same models one under another."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.table import Table, merge_readings
from stackledger.stacking.dataset import Dataset

Matrix = TypeVar("Matrix", bound=Dataset)


def append_tables(tables: Sequence[Table]) -> Table:
    """Columns are matched by name, and keep the first table's order."""
    first = tables[0]
    if len(tables) == 1:
        return first
    _require_same_columns(tables)
    starts = [0, *accumulate(table.n_rows for table in tables)]
    locators = [table.locate for table in tables]

    def locate(row: int) -> str:
        at = bisect_right(starts, row) - 1
        return locators[at](row - starts[at])

    report = merge_readings([table.report for table in tables])
    return replace(append_rows(tables), report=report, locate=locate)


def append_rows(parts: Sequence[Matrix]) -> Matrix:
    """With the models and the columns that all of them have. They are on one scale."""
    first, lines = parts[0], [dict(zip(part.models, part.forecasts, strict=True)) for part in parts]
    models = tuple(model for model in first.models if all(model in own for own in lines))
    deepest = max(parts, key=lambda part: len(part.parts))  # Some may have fewer draws.
    shape = sum(part.n_rows for part in parts), len(models), *deepest.values.shape[2:]
    values = np.full(shape, np.nan, order="F") if first.parts else np.empty(shape, order="F")
    starts = accumulate((part.n_rows for part in parts), initial=0)
    for part, own, start in zip(parts, lines, starts, strict=False):
        for column, model in enumerate(models):
            cells = values[start : start + part.n_rows, column]
            cells[..., : own[model].shape[-1]] = own[model]
    columns = {
        role: (pl.concat if isinstance(column, pl.Series) else np.concatenate)(
            [part.columns[role] for part in parts]
        )
        for role, column in first.columns.items()
        if all(role in part.columns for part in parts)
    }
    has_missing = any(part.has_missing for part in parts)
    return replace(deepest, models=models, values=values, columns=columns, has_missing=has_missing)


def _require_same_columns(tables: Sequence[Table]) -> None:
    for table in tables[1:]:
        for holder, lacking in ((tables[0], table), (table, tables[0])):
            if absent := sorted(_columns(holder) - _columns(lacking)):
                raise InvalidInputError(
                    f"{holder.report.files[0].name} has {absent[0]}, and "
                    f"{lacking.report.files[0].name} does not. Appended files need the same "
                    "columns; name any others in `ignore`."
                )


def _columns(table: Table) -> set[str]:
    return {
        *(f"a column of {role}" for role in (*table.ids, *table.numbers)),
        *(f"the column {name!r}" for name in table.attributes),
        *(f"offsets for {model!r}" for model in table.offsets),
    }
