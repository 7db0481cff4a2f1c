"""Columns as an uncompressed Arrow file, produced a batch at a time and never held whole."""

import io
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa

from stackledger.client.uploads.columns import Columns

# The service pays for each column of each batch, so batches are long.
_BATCH_CELLS = 1 << 21
_FEWEST_ROWS = 2048


class ArrowFile:
    """As much of a file as httpx uses. Writing a real one first would slow every upload."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._size = sum(map(len, self._pieces(measuring=True)))

    def tell(self) -> int:
        return 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._unread = filter(len, self._pieces(measuring=False))
        return self._size if whence == io.SEEK_END else 0

    def read(self, size: int) -> bytes:
        return bytes(next(self._unread, b""))

    def _pieces(self, measuring: bool) -> Iterator[Any]:
        """Views of the caller's memory, or of a scratch block that the next batch overwrites."""
        block, names, others = self._columns.block, self._columns.names, self._columns.others
        step = max(_BATCH_CELLS // len(names), _FEWEST_ROWS)
        scratch = np.empty_like(block[:step], order="F")
        schema = pa.table([*block[:0].T, *(column[:0] for column in others)], names=names).schema
        written: list[Any] = []
        with pa.ipc.new_file(SimpleNamespace(write=written.append, closed=False), schema) as writer:
            for start in range(0, len(block), step):
                rows = block[start : start + step]
                columns = scratch[: len(rows)]
                if not measuring:
                    columns[:] = rows
                beside = [column.slice(start, step) for column in others]
                writer.write_table(pa.table([*columns.T, *beside], schema=schema))
                yield from written
                written.clear()
        yield from written
