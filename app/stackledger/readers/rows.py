"""Identifies the rows of a table by their ids, and selects rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import get_args

import polars as pl

from stackledger.readers.ids import canonical_ids
from stackledger.readers.table import Rows, Table
from stackledger.readers.wording import quoted
from stackledger.schemas.common import IdColumn

ID_FIELDS: tuple[str, ...] = get_args(IdColumn)
NUMBER_FIELDS = ("y", "row_weights")


def shared_id_fields(tables: Sequence[Table]) -> list[str]:
    return [name for name in ID_FIELDS if all(getattr(t, name) is not None for t in tables)]


def row_keys(table: Table, fields: Sequence[str]) -> pl.Series:
    """One string per row, equal where the ids in `fields` are the same."""
    columns = (canonical_ids(getattr(table, name)) for name in fields)
    return reduce(lambda key, column: key + "\0" + column, columns).alias("key")


def describe_row(table: Table, fields: Sequence[str], row: int) -> str:
    ids = ", ".join(f"{name[:-1]} {quoted(getattr(table, name)[row])}" for name in fields)
    return f"{ids} ({table.locate(row)})"


def positions_in(keys: pl.Series, wanted: pl.Series) -> pl.Series:
    """The row of `keys`, which are distinct, that holds each wanted key; null if none does."""
    rows = keys.to_frame("key").with_row_index("row")
    found = wanted.to_frame("key").join(rows, on="key", how="left", maintain_order="left")
    return found["row"].cast(pl.Int64)


def take_rows(table: Table, rows: Rows) -> Table:
    locate = table.locate
    return replace(
        table,
        values=table.values.T.take(rows, axis=1).T,
        attributes={name: labels.gather(rows) for name, labels in table.attributes.items()},
        offsets={model: offset[rows] for model, offset in table.offsets.items()},
        locate=lambda row: locate(int(rows[row])),
        **{
            name: column[rows]
            for name in (*ID_FIELDS, *NUMBER_FIELDS)
            if (column := getattr(table, name)) is not None
        },
    )
