"""Measures a workbook before it is opened, since its reader ends the process if memory runs out."""

import re
import zipfile

from stackledger.errors import InvalidInputError
from stackledger.tables.request import ReadLimits, Source

_BLOCK_BYTES = 1 << 18
_OVERLAP_BYTES = 256
# The reader keeps every cell of a sheet's bounding box, filled or not.
_BYTES_PER_CELL = 32
_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,20})[0-9]""")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*([0-9]{1,20})""")
_STRING_COUNT = re.compile(rb"""uniqueCount\s*=\s*["']([0-9]{1,20})""")


def check_workbook(source: Source, limits: ReadLimits) -> None:
    with zipfile.ZipFile(source.file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InvalidInputError(
                f"{source.name} is a zip archive and no xlsx workbook. Unpack it, or save the "
                "table as xlsx or CSV.",
                file=source.name,
            )
        members = archive.infolist()
        limits.check_decompressed(source.name, sum(member.file_size for member in members))
        for member in members:
            limits.check_decompressed(source.name, _cells(archive, member) * _BYTES_PER_CELL)


def _cells(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    """Reading to the end also proves the size that the archive states."""
    rows = columns = strings = 0
    block = b""
    with archive.open(member) as stream:
        while more := stream.read(_BLOCK_BYTES):
            block = block[-_OVERLAP_BYTES:] + more
            rows = max([rows, *map(int, set(_ROW.findall(block)))])
            columns = max([columns, *map(_column_number, set(_COLUMN.findall(block)))])
            strings = max([strings, *map(int, _STRING_COUNT.findall(block))])
    return max(rows * max(columns, 1), strings)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number
