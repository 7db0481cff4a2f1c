"""One module per file format, and the choice between them."""

import io

from stackledger.errors import InvalidInputError
from stackledger.readers.formats.delimited import open_delimited
from stackledger.readers.formats.nonmem import is_nonmem, open_nonmem
from stackledger.readers.formats.npy import open_npy
from stackledger.readers.formats.text import open_text
from stackledger.readers.grid import Grid
from stackledger.readers.options import ReadLimits, ReadOptions, Source

_NOT_READ = {
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh9"): "compressed, or an R data file",
    (b"\xd0\xcf\x11\xe0",): "an old (.xls) or encrypted Excel workbook",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which could run code",
    (b"\x89HDF", b"CDF\x01", b"CDF\x02"): "an HDF5 or NetCDF file",
    (b"%PDF-",): "a PDF document",
    (b'{"', b"{\n", b"{\r", b"[[", b"[{", b"[\n"): "JSON",
}


def open_grid(source: Source, options: ReadOptions, limits: ReadLimits) -> Grid:
    """Reads the header and no more than it must. Heavy libraries load on their first file."""
    source.file.seek(0, io.SEEK_SET)
    magic = source.file.read(8)
    source.file.seek(0, io.SEEK_SET)
    if magic.startswith((b"ARROW1\0\0", b"\xff\xff\xff\xff")):
        from stackledger.readers.formats.arrow import open_arrow

        return open_arrow(source, limits)
    if magic.startswith((b"PAR1\x15", b"PAR1\x19")):
        from stackledger.readers.formats.parquet import open_parquet

        return open_parquet(source, limits)
    if magic.startswith(b"PK\x03\x04"):
        from stackledger.readers.formats.workbook import open_workbook

        return open_workbook(source, options, limits)
    if magic.startswith(b"\x93NUMPY"):
        return open_npy(source, options, limits)
    for signatures, kind in _NOT_READ.items():
        if magic.startswith(signatures):
            raise InvalidInputError(
                f"{source.name} is {kind}. Send CSV, xlsx, Parquet, Arrow or npy.", file=source.name
            )
    text = open_text(source)
    if is_nonmem(text):
        return open_nonmem(text, options)
    return open_delimited(text, options, limits)
