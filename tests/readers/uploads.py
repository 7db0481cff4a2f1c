"""Writes files in memory, and reads them as an upload would."""

import io

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stackledger.errors import InvalidInputError
from stackledger.readers import ReadLimits, ReadOptions, Source, read_matrix

LIMITS = ReadLimits(max_cells=10**7, max_models=500, max_decompressed_bytes=10**8)


def read(files, limits=LIMITS, **options):
    """`files` is one file's text or bytes, or several by name."""
    named = files if isinstance(files, dict) else {"scores.csv": files}
    sources = [
        Source(name, io.BytesIO(content.encode() if isinstance(content, str) else content))
        for name, content in named.items()
    ]
    declared = {"unit": "subject", "scale": "log_density", **options}
    return read_matrix(sources, ReadOptions(**declared), limits)


def refusal(files, **options):
    with pytest.raises(InvalidInputError) as caught:
        read(files, **options)
    return caught.value.detail


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def npy(array):
    return written(lambda file: np.save(file, array))


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


def parquet(columns, **options):
    return written(lambda file: pq.write_table(pa.table(columns), file, **options))


def arrow(columns, compression=None, new_writer=pa.ipc.new_file):
    table = pa.table(columns)

    def write(file):
        options = pa.ipc.IpcWriteOptions(compression=compression)
        with new_writer(file, table.schema, options=options) as writer:
            writer.write_table(table)

    return written(write)


def phi(rows, method="First Order Conditional Estimation", objective="OBJ", number=1):
    """A NONMEM table of (ID, objective value) pairs."""
    lines = [
        f"TABLE NO.     {number}: {method}: Problem=1 Subproblem=0",
        f" SUBJECT_NO   ID           ETA(1)       ETC(1,1)     {objective}",
    ]
    for position, (subject, value) in enumerate(rows, start=1):
        eta = 0.25 if value else 0.0
        lines.append(f"{position:13}{subject:13} {eta:12.5E} {eta:12.5E}    {value:.16f}")
    return "\n".join(lines) + "\n"
