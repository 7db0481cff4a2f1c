"""Puts the rows of several tables of the same models one under another."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.rows import ID_FIELDS, NUMBER_FIELDS
from stackledger.readers.table import Table, merge_readings


def append_tables(tables: Sequence[Table]) -> Table:
    """Columns are matched by name, and keep the first table's order."""
    first = tables[0]
    if len(tables) == 1:
        return first
    _require_same_columns(tables)
    starts = [0, *accumulate(table.n_rows for table in tables)]
    values = np.empty((starts[-1], len(first.models)), order="F")
    position = {model: column for column, model in enumerate(first.models)}
    for start, table in zip(starts, tables, strict=False):
        for model, column in zip(table.models, table.values.T, strict=True):
            values[start : start + table.n_rows, position[model]] = column
    locators = [table.locate for table in tables]

    def locate(row: int) -> str:
        at = bisect_right(starts, row) - 1
        return locators[at](row - starts[at])

    per_row: dict[str, Any] = {
        name: (pl.concat if name in ID_FIELDS else np.concatenate)(
            [getattr(table, name) for table in tables]
        )
        for name in (*ID_FIELDS, *NUMBER_FIELDS)
        if getattr(first, name) is not None
    }
    return replace(
        first,
        values=values,
        attributes={a: pl.concat([t.attributes[a] for t in tables]) for a in first.attributes},
        offsets={m: np.concatenate([t.offsets[m] for t in tables]) for m in first.offsets},
        report=merge_readings([table.report for table in tables]),
        locate=locate,
        **per_row,
    )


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
        *(
            f"a column of {f}"
            for f in (*ID_FIELDS, *NUMBER_FIELDS)
            if getattr(table, f) is not None
        ),
        *(f"the column {name!r}" for name in table.attributes),
        *(f"offsets for {model!r}" for model in table.offsets),
    }
