"""Rows as people lay them out in text and in spreadsheets: titles, a header, gaps and notes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.grid import Batch, Cells, Grid, Wanted, place
from stackledger.readers.notation import (
    Notation,
    infer_notation,
    looks_like_number,
    looks_like_value,
)
from stackledger.readers.options import ReadOptions
from stackledger.readers.table import FileReading
from stackledger.readers.wording import quoted
from stackledger.schemas.column_names import ID_NAMES, folded
from stackledger.stacking.arrays import Indices

FIRST_RECORDS = 200
_CELLS_TO_INFER_NOTATION = 2000


class Record(NamedTuple):
    """One row of trimmed cells, and the line on which it starts."""

    line: int
    cells: list[str]

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is filled."""
        extent = len(self.cells)
        while extent and not self.cells[extent - 1]:
            extent -= 1
        return extent

    @property
    def has_value(self) -> bool:
        return any(map(looks_like_value, self.cells))

    @property
    def is_comment(self) -> bool:
        """An id may start with a hash too, but then numbers follow it."""
        return self.cells[0].startswith("#") and not any(map(looks_like_value, self.cells[1:]))

    def is_comment_under(self, header: Sequence[str]) -> bool:
        """One that holds numbers is told from a row by a space after the hash, and its width."""
        return self.is_comment or (self.cells[0][:2] == "# " and len(self.cells) != len(header))


@dataclass(frozen=True)
class Layout:
    """A header, and the first records under it. The table starts on the line `first_line`."""

    file: FileReading
    header: list[str]
    first_line: int
    sample: list[Record]

    def grid(self, load: Callable[[Wanted], Cells]) -> Grid:
        rows = [record.cells for record in self.sample if not self._repeats_header(record)]
        columns = list(islice(zip_longest(self.header, *rows, fillvalue=""), len(self.header)))
        return Grid(
            self.file,
            self.header,
            numeric=[any(map(looks_like_number, cells[1:])) for cells in columns],
            load=load,
            headerless=self.file.header_line is None,
            blank=frozenset(column for column, cells in enumerate(columns) if not any(cells)),
        )

    def notation(self, columns: Sequence[int], options: ReadOptions) -> Notation:
        rows = self.sample[: _CELLS_TO_INFER_NOTATION // max(len(columns), 1) + 2]
        names = {column: quoted(self.header[column]) for column in columns}
        cells = (
            (record.cells[column], f"{place(self.file, record.line)}, column {names[column]}")
            for record in rows
            for column in columns
            if column < len(record.cells)
        )
        return infer_notation(cells, self.file.delimiter, options)

    def batch(self, records: Iterable[Record], wanted: Wanted) -> tuple[Batch, Indices]:
        """The wanted columns of the records that are rows of the table, and their lines."""
        rows = list(self._rows(records))
        batch = {
            column: pl.Series([record.cells[column] for record in rows], dtype=pl.String)
            for column in (*wanted.numbers, *wanted.labels)
        }
        return batch, np.array([record.line for record in rows], dtype=np.int64)

    def _rows(self, records: Iterable[Record]) -> Iterator[Record]:
        width, named = len(self.header), Record(0, self.header).extent
        after_gap = False
        for record in records:
            extent = record.extent
            is_note = extent == 1 < named and after_gap and " " in record.cells[0]
            is_skipped = not extent or is_note or record.is_comment_under(self.header)
            if is_skipped or self._repeats_header(record):
                self.file.skip(record.line)
                after_gap = after_gap or not extent
                if not extent and named == 1 and record.cells:
                    self._refuse_gap(record)
                continue
            if len(record.cells) < named or extent > width:
                raise self._ragged(record, named)
            after_gap = False
            record.cells.extend([""] * (width - len(record.cells)))
            yield record

    def _refuse_gap(self, record: Record) -> None:
        """pandas writes a missing value in a table of one column as a pair of quote marks."""
        if self.file.sheet is None and record.cells == [""]:
            raise InvalidInputError(
                f"In {place(self.file, record.line)}, column {quoted(self.header[0])}, the value "
                "is missing (an empty cell). Fill it in or remove the row."
            )

    def _repeats_header(self, record: Record) -> bool:
        """As when the files of several folds are pasted together."""
        return record.cells == self.header and not all(map(looks_like_number, self.header[1:]))

    def _ragged(self, record: Record, named: int) -> InvalidInputError:
        short = len(record.cells) < named
        count = len(record.cells) if short else record.extent
        plural = "" if count == 1 else "s"
        remedy = (
            f"Column {quoted(self.header[count])} has no cell."
            if short
            else "A cell that holds the delimiter, such as a decimal comma, needs quote marks."
        )
        return InvalidInputError(
            f"The row in {place(self.file, record.line)} has {count} cell{plural}, and the header "
            f"has {named}. {remedy} Correct the row, or set `delimiter` or `header_line`.",
            file=self.file.name,
            line=record.line,
        )


def find_layout(file: FileReading, first: list[Record], options: ReadOptions) -> Layout:
    """Finds the header among a file's first records, and reports the lines above it."""
    filled = [record for record in first if record.extent]
    if not filled:
        raise InvalidInputError(f"{file.name} is empty.", file=file.name)
    if options.header_line == 0:
        return Layout(file, list(options.models), 1, filled)
    top = _header_record(file, filled, options)
    file.header_line = top.line
    for record in first:
        if record.line < top.line:
            file.skip(record.line)
    sample = [r for r in filled if r.line > top.line and not r.is_comment_under(top.cells)]
    header = list(top.cells)
    header[0] = header[0].removeprefix("# ")  # As numpy.savetxt writes a header.
    if _has_row_names(header, sample):
        header.insert(0, "")
    elif sample:
        # Delimiters may trail on the header alone, or on the rows alone.
        del header[max(top.extent, len(sample[0].cells)) :]
        if sample[0].extent <= len(header):
            header += [""] * (len(sample[0].cells) - len(header))
    below = next((record.line for record in first if record.line > top.line), None)
    return Layout(file, header, below or top.line + 1 + "".join(top.cells).count("\n"), sample)


def _header_record(file: FileReading, records: list[Record], options: ReadOptions) -> Record:
    if options.header_line is not None:
        for record in records:
            if record.line == options.header_line:
                return record
        raise InvalidInputError(
            f"`header_line` names {place(file, options.header_line)}, where no header starts."
        )
    extents = Counter(record.extent for record in reversed(records) if record.has_value)
    width = max(extents, key=lambda extent: (extents[extent], extent), default=records[0].extent)
    at = next(
        (at for at, r in enumerate(records) if r.extent >= width and not r.cells[0].endswith(":")),
        0,
    )
    while at + 1 < len(records) and _is_title(records[at], records[at + 1], width):
        at += 1
    if _could_be_header(records[at], options):
        return records[at]
    # R leaves out the first name; any other lack of names is reported with the rows.
    for record in reversed(records[:at]):
        if not record.has_value and record.extent >= min(width - 1, 2):
            return record
    raise InvalidInputError(
        f"The table starts with numbers in {place(file, records[at].line)}, so it seems to have "
        "no header. Set `header_line` to 0 and name the columns in `models`, or give the "
        "header's number in `header_line`.",
        file=file.name,
        line=records[at].line,
    )


def _is_title(record: Record, following: Record, width: int) -> bool:
    """Whether a row that is wide enough for a header has a better one under it."""
    if following.has_value or following.extent < width - 1 or _names_a_key(record):
        return False
    return (
        record.is_comment
        or record.has_value
        or _names_a_key(following)
        or (following.line > record.line + 1 and not following.is_comment)
        or sum(map(bool, record.cells)) < sum(map(bool, following.cells)) - 1
    )


def _names_a_key(record: Record) -> bool:
    """Beside numbers, only the first cell counts: further on, ID may be a country."""
    cells = [cell for cell in record.cells if cell][: 1 if record.has_value else None]
    return any(folded(cell) in ID_NAMES for cell in cells)


def _could_be_header(record: Record, options: ReadOptions) -> bool:
    """Models may be called 0, 1, 2, as pandas calls the columns of an array."""
    numbers = [cell for cell in record.cells if looks_like_number(cell)]
    return (
        not numbers
        or _names_a_key(record)
        or set(numbers) <= set(options.models)
        or (
            all(cell.isdigit() and len(cell) < 10 for cell in numbers)
            and (numbers[0] == "0" or not record.cells[0])
            and all(int(b) == int(a) + 1 for a, b in pairwise(numbers))
        )
    )


def _has_row_names(header: list[str], sample: list[Record]) -> bool:
    """R's write.table gives row names no cell in the header. Rows that are too long differ."""
    if not sample or any(len(record.cells) != len(header) + 1 for record in sample):
        return False
    names = [record.cells[0] for record in sample]
    ids_shifted = folded(header[0]) in ID_NAMES and any(
        looks_like_number(record.cells[1]) and not record.cells[1].isdigit() for record in sample
    )
    return (
        any(record.cells[-1] for record in sample)
        and len(set(names)) == len(names)
        and all(name.isdigit() or not looks_like_number(name) for name in names)
        and not ids_shifted
    )
