"""A file whose models are known in advance, such as new output to apply weights to."""

import sys
from collections.abc import Collection, Sequence

from stackledger.errors import InvalidInputError
from stackledger.readers.extract import extract_table
from stackledger.readers.formats import open_grid
from stackledger.readers.options import ReadLimits, ReadOptions, Source
from stackledger.readers.roles import assign_roles
from stackledger.readers.table import Table
from stackledger.readers.wording import quoted
from stackledger.schemas.columns import split_column

_UNLIMITED = ReadLimits(sys.maxsize, sys.maxsize, sys.maxsize)


def read_named_columns(
    source: Source, models: Collection[str], ignore: Collection[str], classes: Sequence[str] = ()
) -> Table:
    """Those of `models` that the file has. Every other named column is an attribute."""
    grid = open_grid(source, ReadOptions("observation", "prediction"), _UNLIMITED)
    owners = {name: split_column(name, classes)[0] if classes else name for name in grid.header}
    found = tuple(name for name in grid.header if name in models or owners[name] in models)
    ignore = [
        name
        for name in grid.header
        if name not in found and (name in ignore or owners[name] in ignore)
    ]
    if not found:
        raise InvalidInputError(f"{source.name} has no column such as {quoted(min(models))}.")
    others = tuple(name for name in grid.header if name and name not in (*found, *ignore))
    options = ReadOptions(
        "observation", "prediction", models=found, attributes=others, ignore=tuple(ignore)
    )
    return extract_table(grid, assign_roles(grid, options), options, _UNLIMITED)
