"""Parquet files."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from stackledger.readers.formats.mapped import MappedFile
from stackledger.readers.formats.typed import typed_grid
from stackledger.readers.grid import Grid
from stackledger.readers.options import ReadLimits, Source
from stackledger.readers.table import FileReading
from stackledger.readers.wording import refusing_damage

# Small, since each batch is unpacked into memory of its own.
_BATCH_CELLS = 1 << 20


def open_parquet(source: Source, limits: ReadLimits) -> Grid:
    with refusing_damage(source.name, "Parquet"):
        mapped = MappedFile(source.file)
        buffer = pa.py_buffer(mapped.data)
        metadata = pq.read_metadata(pa.BufferReader(buffer))
        limits.check_width(source.name, metadata.num_columns)
        # Not the groups' columns: pyarrow's view of those ends the process on some damaged footers.
        groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
        limits.check_decompressed(source.name, sum(group.total_byte_size for group in groups))
        n_rows = sum(max(group.num_rows, 0) for group in groups)
        # Kept as a dictionary, a string that is repeated is not unpacked once per row.
        text = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
        parquet = pq.ParquetFile(
            pa.BufferReader(buffer), metadata=metadata, read_dictionary=text, pre_buffer=False
        )
        schema = parquet.schema_arrow

        def read(columns: Sequence[int]) -> Iterator[pa.RecordBatch]:
            names = [schema.names[column] for column in columns]
            for batch in parquet.iter_batches(_BATCH_CELLS // len(names) + 1, columns=names):
                yield batch.select(names)
                mapped.release_pages()
            pa.default_memory_pool().release_unused()

        return typed_grid(FileReading(source.name, "parquet"), schema, n_rows, read, limits)
