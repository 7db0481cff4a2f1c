"""The rows and unpacked bytes of Arrow data, which pyarrow tells only by unpacking it.

The numbers of the fields are those of Arrow's File.fbs and Message.fbs.
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

_FOOTER_DICTIONARIES, _FOOTER_BATCHES = 2, 3
_MESSAGE_HEADER = 2
_DICTIONARY_DATA = 1
_BATCH_LENGTH, _BATCH_BUFFERS, _BATCH_COMPRESSION = 0, 2, 3
_TRAILER_BYTES = 10


def stream_messages(buffer: pa.Buffer) -> Iterator[pa.Message]:
    yield from pa.ipc.MessageReader.open_stream(buffer)


def file_messages(buffer: pa.Buffer) -> Iterator[pa.Message]:
    data = memoryview(buffer)
    end = len(data) - _TRAILER_BYTES
    footer = _Flatbuffer.root(data[end - _number("<i", data, end) : end])
    for field in (_FOOTER_DICTIONARIES, _FOOTER_BATCHES):
        for offset, _, _ in footer.structs(field, "<qqq"):
            yield pa.ipc.read_message(buffer.slice(offset))


def measure(messages: Iterable[pa.Message]) -> tuple[int, int]:
    n_rows = size = 0
    for message in messages:
        if message.type == "schema":
            continue
        batch = _Flatbuffer.root(memoryview(message.metadata)).child(_MESSAGE_HEADER)
        if message.type == "dictionary":
            batch = batch.child(_DICTIONARY_DATA)
        elif at := batch.position(_BATCH_LENGTH):
            n_rows += _number("<Q", batch.data, at)
        compressed = batch.position(_BATCH_COMPRESSION)
        for offset, length in batch.structs(_BATCH_BUFFERS, "<QQ"):
            # A compressed buffer starts with its unpacked length.
            unpacked = _number("<q", message.body, offset) if compressed and length else 0
            size += max(length, unpacked)
    return n_rows, size


def _number(layout: str, data: memoryview, at: int) -> int:
    return int(struct.unpack_from(layout, data, at)[0])


@dataclass(frozen=True)
class _Flatbuffer:
    data: memoryview
    start: int

    @classmethod
    def root(cls, data: memoryview) -> "_Flatbuffer":
        return cls(data, _number("<I", data, 0))

    def position(self, field: int) -> int:
        """Where the field is stored, or 0 if it is absent."""
        index = self.start - _number("<i", self.data, self.start)
        slot = 4 + 2 * field
        listed = slot < _number("<H", self.data, index)
        offset = _number("<H", self.data, index + slot) if listed else 0
        return offset and self.start + offset

    def child(self, field: int) -> "_Flatbuffer":
        at = self.position(field)
        return _Flatbuffer(self.data, at + _number("<I", self.data, at))

    def structs(self, field: int, layout: str) -> Iterable[tuple[Any, ...]]:
        if not self.position(field):
            return ()
        at = self.child(field).start
        size = _number("<I", self.data, at) * struct.calcsize(layout)
        return struct.iter_unpack(layout, self.data[at + 4 : at + 4 + size])
