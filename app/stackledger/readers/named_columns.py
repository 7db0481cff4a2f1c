"""A file whose models are known in advance, such as new output to apply weights to."""

import sys
from collections.abc import Collection
from dataclasses import replace

import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.extract import extract_table
from stackledger.readers.formats import open_grid
from stackledger.readers.grid import Grid
from stackledger.readers.long_form import pivot
from stackledger.readers.options import ReadLimits, ReadOptions, Source
from stackledger.readers.roles import assign_roles
from stackledger.readers.table import Table
from stackledger.readers.wording import quoted
from stackledger.schemas.column_names import PART_COLUMN_NAMES
from stackledger.schemas.columns import split_column

_UNLIMITED = ReadLimits(sys.maxsize, sys.maxsize, sys.maxsize)


def read_named_columns(
    source: Source, models: Collection[str], ignore: Collection[str], stated: ReadOptions
) -> Table:
    """Those of `models` that the file has, flat. Every other named column is an attribute."""
    grid = open_grid(source, stated, _UNLIMITED)
    owners = {n: split_column(n, stated.classes)[0] if stated.has_parts else n for n in grid.header}
    found = tuple(name for name in grid.header if name in models or owners[name] in models)
    if not found and stated.has_parts and {"model", "value"} <= set(grid.header):
        return _in_long_form(grid, models, stated)
    if not found:
        raise InvalidInputError(f"{source.name} has no column such as {quoted(min(models))}.")
    rest = [
        name for name in grid.header if name and name not in models and owners[name] not in models
    ]
    ignored = tuple(name for name in rest if name in ignore or owners[name] in ignore)
    others = tuple(name for name in rest if name not in ignored)
    options = replace(stated, models=found, attributes=others, ignore=ignored)
    return extract_table(grid, assign_roles(grid, options), options, _UNLIMITED)


def _in_long_form(grid: Grid, models: Collection[str], stated: ReadOptions) -> Table:
    """The other columns together tell the rows apart. Without any, it is all one row."""
    part = next((name for name in PART_COLUMN_NAMES[stated.scale] if name in grid.header), None)
    others = tuple(name for name in grid.header if name and name not in ("model", "value", part))
    options = replace(stated, observation_column=others, value_column="value", models=tuple(models))
    table = extract_table(grid, assign_roles(grid, options), options, _UNLIMITED)
    if not others:
        table = table.with_columns({"observations": pl.repeat("1", table.n_rows, eager=True)})
    wide = pivot(table, "model", part, options, _UNLIMITED)
    lone = {f"attributes.{others[0]}": wide.ids["observations"]} if len(others) == 1 else {}
    return wide.with_columns({"observations": None, **lone})
