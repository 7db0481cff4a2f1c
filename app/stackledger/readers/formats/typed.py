"""Columns that carry their own types, as Arrow and Parquet store them."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl
import pyarrow as pa

from stackledger.errors import InvalidInputError
from stackledger.readers.grid import Batch, Cells, Grid, Wanted
from stackledger.readers.options import ReadLimits
from stackledger.readers.table import FileReading
from stackledger.readers.wording import quoted, refusing_damage

ReadBatches = Callable[[Sequence[int]], Iterator[pa.RecordBatch]]


def typed_grid(
    file: FileReading, schema: pa.Schema, n_rows: int, read: ReadBatches, limits: ReadLimits
) -> Grid:
    """`read` yields batches of just the columns that it is given, in that order."""
    limits.check_width(file.name, len(schema))
    header, types = schema.names, [_value_type(kind) for kind in schema.types]
    kind = file.format.capitalize()

    def batches(columns: Sequence[int]) -> Iterator[Batch]:
        rows = text_bytes = 0
        with refusing_damage(file.name, kind):
            for batch in read(columns):
                batch.validate(full=True)
                series = [_as_series(array) for array in batch.columns]
                # One long string, stored once, can stand in every row.
                text_bytes += sum(_text_bytes(cells) for cells in series)
                limits.check_decompressed(file.name, text_bytes)
                rows += batch.num_rows
                if rows > n_rows:
                    break
                yield dict(zip(columns, series, strict=True))
            if rows != n_rows:
                raise ValueError("the rows differ from their stated number")

    def load(wanted: Wanted) -> Cells:
        columns = sorted({*wanted.numbers, *wanted.labels})
        for column in columns:
            if not _is_number(types[column]) and not _is_label(types[column]):
                raise InvalidInputError(
                    f"Column {quoted(header[column])} of {file.name} holds neither numbers nor "
                    "labels. Name it in `ignore`."
                )
        wanted.check_rows(n_rows)
        limits.check_decompressed(file.name, n_rows * len(columns) * 8)
        return Cells(n_rows, batches(columns))

    return Grid(file, header, [_is_number(kind) for kind in types], load)


def _value_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)
    )


def _is_label(kind: pa.DataType) -> bool:
    plain = (pa.string(), pa.large_string(), pa.string_view(), pa.bool_(), pa.null())
    return kind in plain or bool(pa.types.is_date(kind) or pa.types.is_timestamp(kind))


def _as_series(array: pa.Array) -> pl.Series:
    if pa.types.is_dictionary(array.type):
        return _as_series(array.dictionary).gather(pl.Series(array.indices))
    if pa.types.is_decimal(array.type) or pa.types.is_temporal(array.type):
        array = array.cast(pa.string())  # Decimals are rounded correctly by way of text.
    return pl.Series(array)


def _text_bytes(cells: pl.Series) -> int:
    return int(cells.str.len_bytes().cast(pl.Int64).sum()) if cells.dtype == pl.String else 0
