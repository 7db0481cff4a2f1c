"""Arrow IPC files (Feather) and streams."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from stackledger.readers.formats.arrow_sizes import file_messages, measure, stream_messages
from stackledger.readers.formats.mapped import MappedFile
from stackledger.readers.formats.typed import typed_grid
from stackledger.readers.grid import Grid
from stackledger.readers.options import ReadLimits, Source
from stackledger.readers.table import FileReading
from stackledger.readers.wording import refusing_damage

_BATCH_CELLS = 1 << 22


def open_arrow(source: Source, limits: ReadLimits) -> Grid:
    with refusing_damage(source.name, "Arrow"):
        mapped = MappedFile(source.file)
        buffer = pa.py_buffer(mapped.data)
        is_file = mapped.data[:6] == b"ARROW1"
        n_rows, size = measure(file_messages(buffer) if is_file else stream_messages(buffer))
        limits.check_decompressed(source.name, size)
        reader = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(buffer)

        def read(columns: Sequence[int]) -> Iterator[pa.RecordBatch]:
            step = _BATCH_CELLS // len(columns) + 1
            stored = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
            for whole in stored:
                whole.validate()
                for start in range(0, whole.num_rows, step):
                    yield whole.select(columns).slice(start, step)
                    mapped.release_pages()

        return typed_grid(FileReading(source.name, "arrow"), reader.schema, n_rows, read, limits)
