"""From uploaded files to one table."""

from collections.abc import Sequence

from stackledger.tables.extract import extract_table
from stackledger.tables.formats import open_grid
from stackledger.tables.request import ReadLimits, ReadOptions, Source
from stackledger.tables.roles import assign_roles
from stackledger.tables.table import Table


def read_matrix(sources: Sequence[Source], options: ReadOptions, limits: ReadLimits) -> Table:
    """Raises InvalidInputError or LimitExceededError, and nothing else, whatever the bytes."""
    grid = open_grid(sources[0], options, limits)
    return extract_table(grid, assign_roles(grid, options), options, limits)
