"""The unpacked bytes of a Parquet file, from the headers of its pages.

The footer states a total too, but memory is allocated by what the pages say. Their headers are
in Thrift's compact protocol.
"""

import mmap
from collections.abc import Iterable

import pyarrow.parquet as pq

_UNPACKED_SIZE, _PACKED_SIZE = 2, 3
_TRUE, _FALSE, _I16, _I32, _I64, _BINARY, _STRUCT = 1, 2, 4, 5, 6, 8, 12


def unpacked_bytes(data: bytes | mmap.mmap, groups: Iterable[pq.RowGroupMetaData]) -> int:
    size = 0
    for group in groups:
        for chunk in map(group.column, range(group.num_columns)):
            start = min(chunk.dictionary_page_offset or len(data), chunk.data_page_offset)
            pages = _Thrift(data, start)
            while chunk.num_values and pages.at < start + chunk.total_compressed_size:
                header = pages.integer_fields()
                size += header[_UNPACKED_SIZE]
                pages.at += header[_PACKED_SIZE]
    return size


class _Thrift:
    def __init__(self, data: bytes | mmap.mmap, at: int) -> None:
        self._data, self.at = data, at

    def integer_fields(self) -> dict[int, int]:
        """Passes over one struct. Sizes are not negative, so the sign bit is dropped."""
        fields, field = {}, 0
        while tag := self._byte():
            step, kind = divmod(tag, 16)
            field = field + step if step else self._varint() >> 1
            if kind in (_I16, _I32, _I64):
                fields[field] = self._varint() >> 1
            elif kind == _BINARY:
                length = self._varint()
                self.at += length
            elif kind == _STRUCT:
                self.integer_fields()
            elif kind not in (_TRUE, _FALSE):
                raise ValueError("no page header has a field of this type")
        return fields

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
