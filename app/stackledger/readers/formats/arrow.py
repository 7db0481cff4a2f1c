"""Arrow IPC files (Feather) and streams."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from stackledger.readers.formats.mapped import MappedFile
from stackledger.readers.formats.typed import typed_grid
from stackledger.readers.grid import Grid
from stackledger.readers.options import ReadLimits, Source
from stackledger.readers.table import FileReading
from stackledger.readers.wording import refusing_damage

_BATCH_CELLS = 1 << 22
# The numbers of fields in Arrow's File.fbs and Message.fbs.
_FOOTER_DICTIONARIES, _FOOTER_BATCHES, _MESSAGE_HEADER, _DICTIONARY_DATA = 2, 3, 2, 1
_BATCH_LENGTH, _BATCH_BUFFERS, _BATCH_COMPRESSION = 0, 2, 3


def open_arrow(source: Source, limits: ReadLimits) -> Grid:
    with refusing_damage(source.name, "Arrow"):
        mapped = MappedFile(source.file)
        buffer = pa.py_buffer(mapped.data)
        is_file = mapped.data[:6] == b"ARROW1"
        n_rows, size = _measure(
            (_file_messages if is_file else pa.MessageReader.open_stream)(buffer)
        )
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


def _measure(messages: Iterable[pa.Message]) -> tuple[int, int]:
    """Rows and unpacked bytes. pyarrow tells a compressed batch's size only by unpacking it."""
    n_rows = size = 0
    for message in messages:
        if message.type == "schema":
            continue
        data, is_dictionary = message.metadata, message.type == "dictionary"
        batch = [_MESSAGE_HEADER, _DICTIONARY_DATA] if is_dictionary else [_MESSAGE_HEADER]
        if not is_dictionary and (at := _position(data, *batch, _BATCH_LENGTH)):
            n_rows += _number("<Q", data, at)
        compressed = _position(data, *batch, _BATCH_COMPRESSION)
        for offset, length in _structs("<QQ", data, *batch, _BATCH_BUFFERS):
            # A compressed buffer starts with its unpacked length.
            size += max(length, _number("<q", message.body, offset) if compressed and length else 0)
    return n_rows, size


def _file_messages(file: pa.Buffer) -> Iterator[pa.Message]:
    end = len(file) - 10  # The footer is followed by its length and by "ARROW1".
    footer = file[end - _number("<i", file, end) : end]
    for field in (_FOOTER_DICTIONARIES, _FOOTER_BATCHES):
        for offset, _, _ in _structs("<qqq", footer, field):
            yield pa.ipc.read_message(file.slice(offset))


def _position(flatbuffer: pa.Buffer, *path: int) -> int:
    """Where a field of nested tables is stored, or 0 if it is absent."""
    at = 0
    for field in path:
        table = at + _number("<I", flatbuffer, at)
        index, slot = table - _number("<i", flatbuffer, table), 4 + 2 * field
        is_listed = slot < _number("<H", flatbuffer, index)
        if not (is_listed and (offset := _number("<H", flatbuffer, index + slot))):
            return 0
        at = table + offset
    return at


def _structs(layout: str, flatbuffer: pa.Buffer, *path: int) -> Iterable[tuple[Any, ...]]:
    if not (at := _position(flatbuffer, *path)):
        return ()
    at += _number("<I", flatbuffer, at)
    size = _number("<I", flatbuffer, at) * struct.calcsize(layout)
    return struct.iter_unpack(layout, flatbuffer[at + 4 : at + 4 + size])


def _number(layout: str, data: pa.Buffer, at: int) -> int:
    return int(struct.unpack_from(layout, data, at)[0])
