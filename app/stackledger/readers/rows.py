"""Identifies the rows of a table by their ids."""

from collections.abc import Sequence
from functools import reduce

import polars as pl

from stackledger.readers.ids import canonical_ids
from stackledger.readers.table import Table
from stackledger.readers.wording import quoted
from stackledger.schemas.columns import ID_COLUMNS


def shared_id_fields(tables: Sequence[Table]) -> list[str]:
    return [name for name in ID_COLUMNS if all(name in table.columns for table in tables)]


def row_keys(table: Table, fields: Sequence[str]) -> pl.Series:
    """One string per row, equal where the ids in `fields` are the same."""
    columns = (canonical_ids(table.columns[name]) for name in fields)
    return reduce(lambda key, column: key + "\0" + column, columns).alias("key")


def describe_row(table: Table, fields: Sequence[str], row: int) -> str:
    ids = ", ".join(f"{name[:-1]} {quoted(table.columns[name][row])}" for name in fields)
    return f"{ids} ({table.locate(row)})"


def positions_in(keys: pl.Series, wanted: pl.Series) -> pl.Series:
    """The row of `keys`, which are distinct, that holds each wanted key; null if none does."""
    rows = keys.to_frame("key").with_row_index("row")
    found = wanted.to_frame("key").join(rows, on="key", how="left", maintain_order="left")
    return found["row"].cast(pl.Int64)
