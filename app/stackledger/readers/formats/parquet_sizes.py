"""The rows and unpacked bytes of a Parquet file.

The footer states a total, but memory is allocated by what the header of each page says. pyarrow
shows no page headers, and its view of column chunks ends the process on some damaged footers, so
both are read here. The numbers of the fields are those of parquet.thrift.
"""

import mmap
from typing import Any

_FILE_GROUPS = 4
_GROUP_CHUNKS, _GROUP_ROWS = 1, 3
_CHUNK_METADATA = 3
_VALUES, _CHUNK_BYTES, _FIRST_DATA_PAGE, _DICTIONARY_PAGE = 5, 7, 9, 11
_PAGE_UNPACKED_BYTES, _PAGE_BYTES = 2, 3
_TRAILER_BYTES = 8

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST = range(1, 10)
_STRUCT = 12
_LONG_LIST = 15


def measure(data: bytes | mmap.mmap) -> tuple[int, int]:
    end = len(data) - _TRAILER_BYTES
    footer = _Thrift(data, end - int.from_bytes(data[end : end + 4], "little")).struct()
    groups = footer[_FILE_GROUPS]
    chunks = [chunk[_CHUNK_METADATA] for group in groups for chunk in group[_GROUP_CHUNKS]]
    if sum(chunk[_CHUNK_BYTES] for chunk in chunks) > end:
        raise ValueError("the chunks overlap")
    size = 0
    for chunk in chunks:
        start = min(chunk.get(_DICTIONARY_PAGE) or end, chunk[_FIRST_DATA_PAGE])
        pages = _Thrift(data, start)
        while chunk[_VALUES] and pages.at < start + chunk[_CHUNK_BYTES]:
            header = pages.struct()
            size += header[_PAGE_UNPACKED_BYTES]
            pages.at += header[_PAGE_BYTES]
    return sum(group[_GROUP_ROWS] for group in groups), size


class _Thrift:
    """Reads the integers, lists and structs of Thrift's compact protocol, and skips the rest."""

    def __init__(self, data: bytes | mmap.mmap, at: int) -> None:
        self._data, self.at = data, at

    def struct(self) -> dict[int, Any]:
        fields, field = {}, 0
        while tag := self._byte():
            step, kind = divmod(tag, 16)
            field = field + step if step else self._varint() >> 1
            if kind not in (_TRUE, _FALSE):
                fields[field] = self._value(kind)
        return fields

    def _value(self, kind: int) -> Any:
        if kind in (_I16, _I32, _I64):
            return self._varint() >> 1  # Sizes are not negative, so the sign bit is dropped.
        if kind == _STRUCT:
            return self.struct()
        if kind == _LIST:
            length, item = divmod(self._byte(), 16)
            length = self._varint() if length == _LONG_LIST else length
            return [self._value(item) for _ in range(length)]
        widths = {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}
        skipped = self._varint() if kind == _BINARY else widths[kind]
        self.at += skipped
        if self.at > len(self._data):
            raise ValueError("the value runs past the end of the file")
        return None

    def _byte(self) -> int:
        self.at += 1
        return self._data[self.at - 1]

    def _varint(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise ValueError("the number does not end")
