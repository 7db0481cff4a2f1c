"""Turns uploaded files into one matrix, and says how they were read."""

from stackledger.tables.id_lists import read_id_list
from stackledger.tables.ids import canonical_ids, counts_rows, date_readings, moments_of
from stackledger.tables.named_columns import read_named_columns
from stackledger.tables.read import read_matrix
from stackledger.tables.request import ReadLimits, ReadOptions, Source
from stackledger.tables.table import FileReading, Reading, Table

__all__ = [
    "FileReading",
    "ReadLimits",
    "ReadOptions",
    "Reading",
    "Source",
    "Table",
    "canonical_ids",
    "counts_rows",
    "date_readings",
    "moments_of",
    "read_id_list",
    "read_matrix",
    "read_named_columns",
]
