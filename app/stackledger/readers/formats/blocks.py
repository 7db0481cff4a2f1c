"""Cuts a text file into blocks that can be parsed one at a time."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

import numpy as np

_LINES_IN_A_CELL = 100


def split_blocks(stream: BinaryIO, size: int) -> Iterator[bytes]:
    """Whole records, each block led by a line break.

    The break also keeps polars from taking a block that starts with "x^" for zlib data.
    """
    start = stream.tell()
    end = stream.seek(0, io.SEEK_END)
    while start < end:
        stream.seek(min(start + size, end))
        stream.readline()
        stop = stream.tell()
        stream.seek(max(start - 1, 0))
        block = stream.read(stop - stream.tell())
        if not start or block[0] != ord("\n"):
            block = b"\n" + block[bool(start) :]
        if b'"' in block and count_mark(block, '"') % 2:
            block += _rest_of_quoted_cell(stream)
        start = stream.tell()
        yield block


def _rest_of_quoted_cell(stream: BinaryIO) -> bytes:
    lines = []
    for line in islice(iter(stream.readline, b""), _LINES_IN_A_CELL):
        lines.append(line)
        if line.count(b'"') % 2:
            break
    return b"".join(lines)


def count_mark(block: bytes, mark: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(mark)))
