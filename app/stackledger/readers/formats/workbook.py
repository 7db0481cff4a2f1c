"""Excel workbooks (xlsx)."""

import re
import zipfile
from collections.abc import Iterator
from itertools import islice

import fastexcel
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.formats.text_rows import FIRST_RECORDS, Record, find_layout
from stackledger.readers.grid import Cells, Grid, Wanted
from stackledger.readers.notation import PADDING, Notation
from stackledger.readers.options import ReadLimits, ReadOptions, Source
from stackledger.readers.table import FileReading
from stackledger.readers.wording import listed, quoted, refusing_damage
from stackledger.schemas.column_names import folded

_BLOCK_BYTES = 1 << 18
# The reader keeps every cell of a sheet's bounding box, filled or not, and gives each cell its
# own copy of a string that the file stores once.
_BYTES_PER_CELL = 32
_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,20})[0-9]""")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*([0-9]{1,20})""")
_STRING_COUNT = re.compile(rb"""uniqueCount\s*=\s*["']([0-9]{1,20})""")
_STRING_START = re.compile(rb"<(?:\w+:)?si[\s/>]")
_STRING_USE = re.compile(rb"""t=["']s["'][^<>]{0,99}>\s*<(?:\w+:)?v>([0-9]{1,20})""")


def open_workbook(source: Source, options: ReadOptions, limits: ReadLimits) -> Grid:
    with refusing_damage(source.name, "an xlsx workbook"):
        _check_size(source, limits)
        source.file.seek(0)
        book = fastexcel.read_excel(source.file.read())
        sheet = _choose_sheet(source.name, book, options.sheet)
        cells = _cells_as_text(book, sheet)
    limits.check_width(source.name, cells.width)
    file = FileReading(source.name, "xlsx", sheet=sheet)
    layout = find_layout(file, list(islice(_records(cells, 1), FIRST_RECORDS)), options)

    def load(wanted: Wanted) -> Cells:
        # Cells that are stored as numbers always have a point, whatever those typed as text have.
        decimal = layout.notation(wanted.numbers, options).decimal
        file.decimal = decimal
        batch, lines = layout.batch(_records(cells, layout.first_line), wanted)
        wanted.check_rows(len(lines))
        return Cells(len(lines), [batch], lines, Notation(decimal))

    return layout.grid(load)


def _choose_sheet(name: str, book: fastexcel.ExcelReader, declared: str | None) -> str:
    if declared is not None:
        for sheet in book.sheet_names:
            if folded(sheet) == folded(declared):
                return sheet
        raise InvalidInputError(
            f"{name} has no sheet {quoted(declared)}. `sheet` can be {listed(book.sheet_names)}."
        )
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    tables = [sheet for sheet in book.sheet_names if _could_hold_scores(book, sheet)]
    if len(tables) != 1:
        raise InvalidInputError(
            f"{name} has {len(tables)} sheets with numbers. Choose among "
            f"{listed(tables or book.sheet_names)} with `sheet`.",
            file=name,
        )
    return tables[0]


def _could_hold_scores(book: fastexcel.ExcelReader, name: str) -> bool:
    sheet = book.load_sheet(name, header_row=None, dtypes="float")
    return sheet.visible == "visible" and any(column.count() for column in sheet.to_polars())


def _cells_as_text(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """fastexcel rounds the numbers that it gives as text, so those are read a second time."""
    text = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    exact = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for shown, number in zip(text, exact, strict=True):
        rounded = (shown.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, shown).str.strip_chars(PADDING))
    return pl.DataFrame(columns).fill_null("")


def _records(cells: pl.DataFrame, first_line: int) -> Iterator[Record]:
    for line, row in enumerate(cells.slice(first_line - 1).iter_rows(), start=first_line):
        yield Record(line, list(row))


def _check_size(source: Source, limits: ReadLimits) -> None:
    """fastexcel tells no size before it allocates, and ends the process if memory runs out."""
    with zipfile.ZipFile(source.file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InvalidInputError(
                f"{source.name} is a zip archive and no xlsx workbook. Unpack it, or save the "
                "table as xlsx or CSV.",
                file=source.name,
            )
        members = archive.infolist()
        limits.check_decompressed(source.name, sum(member.file_size for member in members))
        lengths = [0]
        for member in members:
            if member.filename.lower().endswith("sharedstrings.xml"):
                for block in _blocks(archive, member):
                    rest, *strings = map(len, _STRING_START.split(block))
                    lengths[-1] += rest
                    lengths += strings
        del lengths[0]
        for member in members:
            limits.check_decompressed(source.name, _bytes_in_memory(archive, member, lengths))


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Cut before a tag. Reading to the end also proves the size that the archive states."""
    rest = b""
    with archive.open(member) as stream:
        while more := stream.read(_BLOCK_BYTES):
            cut = more.rfind(b"<")
            cut = cut if cut > 0 else len(more)
            yield rest + more[:cut]
            rest = more[cut:]
    yield rest


def _bytes_in_memory(archive: zipfile.ZipFile, member: zipfile.ZipInfo, lengths: list[int]) -> int:
    rows = columns = strings = text = 0
    for block in _blocks(archive, member):
        rows = max([rows, *map(int, set(_ROW.findall(block)))])
        columns = max([columns, *map(_column_number, set(_COLUMN.findall(block)))])
        strings = max([strings, *map(int, _STRING_COUNT.findall(block))])
        text += sum(lengths[int(used)] for used in _STRING_USE.findall(block))
    return max(rows * max(columns, 1), strings) * _BYTES_PER_CELL + text


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(letters.upper()[::-1]))
