"""Columns as an uncompressed Arrow file, produced a batch at a time and never held whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stackledger.client.uploads.columns import Columns
from stackledger.client.uploads.form import CHUNK_BYTES

# The service pays for each column of each batch, so batches are long.
_BATCH_CELLS = 1 << 21
_FEWEST_ROWS = 2048
# Rows become columns a tile at a time, so that both stay in the processor's cache.
_TILE_CELLS = 1 << 15


class ArrowPart:
    name = "data.arrow"

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        kinds = [pa.from_numpy_dtype(columns.block.dtype)] * columns.block.shape[1]
        kinds += [column.type for column in columns.others]
        self._schema = pa.schema(zip(columns.names, kinds, strict=True))
        self.size = sum(len(buffer) for batch in self._batches(measuring=True) for buffer in batch)

    def chunks(self) -> Iterator[bytes]:
        for batch in self._batches(measuring=False):
            yield from _evened_out(batch)

    def _batches(self, measuring: bool) -> Iterator[list[memoryview]]:
        """Views of the caller's memory, or of a scratch block that the next batch overwrites."""
        block, sink = self._columns.block, _Sink()
        step = max(_BATCH_CELLS // len(self._schema), _FEWEST_ROWS)
        by_column = block.strides[0] == block.itemsize
        scratch = np.empty((block.shape[1], 0 if by_column else min(step, len(block))), block.dtype)
        with pa.ipc.new_file(pa.PythonFile(sink, mode="w"), self._schema) as writer:
            for start in range(0, len(block), step):
                rows = block[start : start + step]
                columns = rows.T if by_column else scratch[:, : len(rows)]
                if not (by_column or measuring):
                    _transpose(rows, columns)
                others = [column.slice(start, step) for column in self._columns.others]
                writer.write_table(pa.table([*columns, *others], schema=self._schema))
                yield sink.drain()
        yield sink.drain()


def _evened_out(buffers: list[memoryview]) -> Iterator[bytes]:
    """Small buffers are joined and large ones cut, so that each write is worth its call."""
    pending: list[memoryview] = []
    size = 0
    for buffer in buffers:
        for start in range(0, len(buffer), CHUNK_BYTES):
            pending.append(buffer[start : start + CHUNK_BYTES])
            size += len(pending[-1])
            if size >= CHUNK_BYTES // 2:
                yield b"".join(pending)
                pending, size = [], 0
    yield b"".join(pending)


def _transpose(rows: NDArray[Any], out: NDArray[Any]) -> None:
    step = max(_TILE_CELLS // max(len(out), 1), 64)
    for start in range(0, len(rows), step):
        out[:, start : start + step] = rows[start : start + step].T


class _Sink:
    """A file that keeps what Arrow writes to it by reference."""

    closed = False

    def __init__(self) -> None:
        self._written: list[memoryview] = []

    def write(self, data: Any) -> None:
        self._written.append(memoryview(data))

    def drain(self) -> list[memoryview]:
        written, self._written = self._written, []
        return written
