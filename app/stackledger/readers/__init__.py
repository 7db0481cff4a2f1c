"""Turns uploaded files into one matrix, and says how they were read."""

from stackledger.readers.append import append_rows
from stackledger.readers.id_lists import read_id_list
from stackledger.readers.ids import (
    canonical_ids,
    counts_rows,
    date_readings,
    level_keys,
    moments_of,
    without_case,
)
from stackledger.readers.named_columns import read_named_columns
from stackledger.readers.options import ReadLimits, ReadOptions, Source
from stackledger.readers.read import read_matrix
from stackledger.readers.table import Table

__all__ = [
    "ReadLimits",
    "ReadOptions",
    "Source",
    "Table",
    "append_rows",
    "canonical_ids",
    "counts_rows",
    "date_readings",
    "level_keys",
    "moments_of",
    "read_id_list",
    "read_matrix",
    "read_named_columns",
    "without_case",
]
