"""Measures a workbook before it is opened, since its reader ends the process if memory runs out."""

import re
import zipfile
from collections.abc import Iterator

from stackledger.errors import InvalidInputError
from stackledger.readers.options import ReadLimits, Source

_BLOCK_BYTES = 1 << 18
# The reader keeps every cell of a sheet's bounding box, filled or not, and gives each cell its
# own copy of a string that the file stores once.
_BYTES_PER_CELL = 32
_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,20})[0-9]""")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*([0-9]{1,20})""")
_STRING_COUNT = re.compile(rb"""uniqueCount\s*=\s*["']([0-9]{1,20})""")
_STRING_START = re.compile(rb"<(?:\w+:)?si[\s/>]")
_STRING_USE = re.compile(rb"""t=["']s["'][^<>]{0,99}>\s*<(?:\w+:)?v>([0-9]{1,20})""")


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
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number
