"""A file whose models are known in advance, such as new output to apply weights to."""

import sys
from collections.abc import Collection

from stackledger.errors import InvalidInputError
from stackledger.readers.extract import extract_table
from stackledger.readers.formats import open_grid
from stackledger.readers.options import ReadLimits, ReadOptions, Source
from stackledger.readers.roles import assign_roles
from stackledger.readers.table import Table
from stackledger.readers.wording import quoted

_UNLIMITED = ReadLimits(sys.maxsize, sys.maxsize, sys.maxsize)


def read_named_columns(source: Source, models: Collection[str], ignore: Collection[str]) -> Table:
    """Those of `models` that the file has. Every other named column is an attribute."""
    grid = open_grid(source, ReadOptions("observation", "prediction"), _UNLIMITED)
    found = tuple(name for name in grid.header if name in models)
    if not found:
        raise InvalidInputError(f"{source.name} has no column such as {quoted(min(models))}.")
    others = tuple(name for name in grid.header if name and name not in (*found, *ignore))
    options = ReadOptions(
        "observation", "prediction", models=found, attributes=others, ignore=tuple(ignore)
    )
    return extract_table(grid, assign_roles(grid, options), options, _UNLIMITED)
