"""CSV and its kin. Regular blocks of lines go to polars; irregular ones are read row by row."""

import io
from codecs import BOM_UTF8
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import BinaryIO

import numpy as np
import polars as pl

from stackledger.readers.formats.blocks import count_mark, split_blocks
from stackledger.readers.formats.dialect import find_delimiter, has_excel_hint, split_records
from stackledger.readers.formats.text import Text, decode
from stackledger.readers.formats.text_rows import FIRST_RECORDS, Layout, Record, find_layout
from stackledger.readers.grid import Batch, Cells, Grid, Wanted
from stackledger.readers.notation import Notation
from stackledger.readers.options import ReadLimits, ReadOptions
from stackledger.readers.table import FileReading
from stackledger.stacking.arrays import Indices

BLOCK_BYTES = 8 << 20
_SMALLEST_BLOCK_BYTES = 1 << 18
_BYTES_IN_A_WIDE_CELL = 256


def open_delimited(text: Text, options: ReadOptions, limits: ReadLimits) -> Grid:
    _check_line_lengths(text.name, text.head, limits)
    delimiter = find_delimiter(text.head, options.delimiter)
    file = FileReading(text.name, "csv", encoding=text.encoding, delimiter=delimiter)
    first = list(islice(split_records(text.name, text.head, delimiter), FIRST_RECORDS))
    if has_excel_hint(text.head):
        first[0] = Record(1, [])
    limits.check_width(text.name, max((record.extent for record in first), default=0))
    layout = find_layout(file, first, options)
    return layout.grid(partial(_load, text.file, layout, options, limits))


def _check_line_lengths(name: str, text: str, limits: ReadLimits) -> None:
    """Split into cells, one endless line would take many times its size."""
    limits.check_width(name, max(map(len, text.split("\n"))) // _BYTES_IN_A_WIDE_CELL)


def _load(
    stream: BinaryIO, layout: Layout, options: ReadOptions, limits: ReadLimits, wanted: Wanted
) -> Cells:
    notation = layout.notation(wanted.numbers, options)
    layout.file.decimal = notation.decimal
    stream.seek(0)
    if stream.read(len(BOM_UTF8)) != BOM_UTF8:
        stream.seek(0)
    for _ in range(layout.first_line - 1):
        stream.readline()
    parser = _BlockParser(layout, notation, wanted, limits)
    blocks = split_blocks(stream, BLOCK_BYTES)
    # The next block is read while polars parses this one.
    with ThreadPoolExecutor(1) as reader:
        block = next(blocks, b"")
        while block:
            upcoming = reader.submit(next, blocks, b"")
            parser.add(block)
            block = upcoming.result()
    # Each batch is freed once it has been copied.
    batches = (parser.batches.popleft() for _ in range(len(parser.batches)))
    return Cells(parser.n_rows, batches, np.concatenate(parser.lines), notation)


class _BlockParser:
    def __init__(
        self, layout: Layout, notation: Notation, wanted: Wanted, limits: ReadLimits
    ) -> None:
        self._layout, self._delimiter = layout, str(layout.file.delimiter)
        self._notation, self._wanted, self._limits = notation, wanted, limits
        self._line = layout.first_line
        self.batches: deque[Batch] = deque()
        self.lines: list[Indices] = [np.empty(0, np.int64)]
        self.n_rows = 0

    def add(self, block: bytes) -> None:
        if batch := self._regular(block):
            height = len(next(iter(batch.values())))
            self._keep(batch, np.arange(self._line, self._line + height, dtype=np.int64))
            self._line += height
        elif len(pieces := self._pieces(block)) > 1:
            for piece in pieces:
                self.add(piece)
        else:
            file = self._layout.file
            text, encoding = decode(file.name, block)
            if encoding != "utf-8":
                file.encoding = encoding
            _check_line_lengths(file.name, text, self._limits)
            records = split_records(file.name, text[1:], self._delimiter, self._line, strict=True)
            self._keep(*self._layout.batch(records, self._wanted))
            self._line += text.count("\n") - 1

    def _pieces(self, block: bytes) -> list[bytes]:
        """So that one odd line sends only its neighbours down the slow path."""
        if len(block) < 4 * _SMALLEST_BLOCK_BYTES:
            return [block]
        stream = io.BytesIO(block)
        stream.seek(1)
        return list(split_blocks(stream, _SMALLEST_BLOCK_BYTES))

    def _keep(self, batch: Batch, lines: Indices) -> None:
        self.n_rows += len(lines)
        self._wanted.check_rows(self.n_rows)
        self.batches.append(batch)
        self.lines.append(lines)

    def _regular(self, block: bytes) -> Batch | None:
        """The block's columns, if each line is one whole row and each number is readable."""
        numbers = self._wanted.numbers
        quoted = b'"' in block
        if not numbers or (quoted and count_mark(block, '"') % 2):
            return None
        # Told of decimal commas, polars still reads 1.234 as a fraction, and not as thousands.
        typed = self._notation.decimal == "." or b"." not in block
        columns = (typed and self._split(block, set(numbers))) or self._split(block, set())
        if not columns:
            return None
        for column in numbers:
            if columns[column].dtype == pl.String:
                columns[column] = self._notation.parse(columns[column])
            if columns[column].has_nulls():
                return None
        height = len(columns[0])
        # polars pads a short row with nulls, and a quoted cell may span lines.
        if columns[-1].has_nulls() and (
            count_mark(block, self._delimiter) != height * (len(columns) - 1)
            or any(c.dtype == pl.String and self._holds_delimiter(c) for c in columns)
        ):
            return None
        if quoted and (
            count_mark(block, "\n") != height + block.endswith(b"\n")
            or any(c.dtype == pl.String and _holds_quote(c) for c in columns)
        ):
            return None
        return {column: columns[column] for column in (*numbers, *self._wanted.labels)}

    def _holds_delimiter(self, cells: pl.Series) -> bool:
        return cells.str.contains(self._delimiter, literal=True).any()

    def _split(self, block: bytes, numbers: set[int]) -> list[pl.Series] | None:
        width = len(self._layout.header)
        try:
            return pl.read_csv(
                block,
                has_header=False,
                skip_lines=1,
                separator=self._delimiter,
                quote_char='"' if b'"' in block else None,
                schema={
                    f"column_{c + 1}": pl.Float64 if c in numbers else pl.String
                    for c in range(width)
                },
                decimal_comma=self._notation.decimal == ",",
            ).get_columns()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None


def _holds_quote(cells: pl.Series) -> bool:
    """polars keeps the quote marks of a cell that has a space before them."""
    return cells.str.contains('"', literal=True).any()
