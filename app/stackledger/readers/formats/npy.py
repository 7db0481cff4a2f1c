"""NumPy arrays of numbers. They have no header, so the option `models` names their columns."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib import format as npy_format

from stackledger.errors import InvalidInputError
from stackledger.readers.formats.mapped import MappedFile
from stackledger.readers.grid import Batch, Cells, Grid, Wanted
from stackledger.readers.options import ReadLimits, ReadOptions, Source
from stackledger.readers.table import FileReading, Reading, Table
from stackledger.readers.wording import refusing_damage

# Rows are turned into columns in blocks that stay in the processor's cache.
_ROW_MAJOR_CELLS = 1 << 18
_COLUMN_MAJOR_CELLS = 1 << 22
_FEWEST_ROWS = 2048


def is_cube(source: Source) -> bool:
    """An array of rows x models x the numbers of a cell."""
    source.file.seek(0)
    if source.file.read(len(npy_format.MAGIC_PREFIX)) != npy_format.MAGIC_PREFIX:
        return False
    source.file.seek(0)
    return len(_header(source, (1, 2, 3))[0]) == 3


def read_cube(source: Source, options: ReadOptions, limits: ReadLimits) -> Table:
    """Whole, since a column for each draw would be many thousands."""
    name = source.name
    source.file.seek(0)
    shape, column_major, dtype = _header(source, (3,))
    limits.check_cells(name, math.prod(shape))
    if shape[1] != len(options.models) or not all(shape):
        raise InvalidInputError(
            f"{name} has the shape {shape}. It needs rows x models x the numbers of a cell, with "
            "each model named, in order, in `models`.",
            file=name,
        )
    with refusing_damage(name, "npy"):
        offset, mapped = source.file.tell(), MappedFile(source.file)
        flat = np.frombuffer(mapped.data, dtype, math.prod(shape), offset)
    cells, values = (
        flat.reshape(shape, order="F" if column_major else "C"),
        np.empty(shape, order="F"),
    )
    step = shape[0] if column_major else max(_ROW_MAJOR_CELLS // (shape[1] * shape[2]), 64)
    for start in range(0, shape[0], step):
        values[start : start + step] = cells[start : start + step]
        mapped.release_pages()
    return Table(
        models=options.models,
        values=values,
        scale=options.scale,
        columns={},
        row_noun="row",
        parts=(),
        report=Reading([FileReading(name, "npy")], "wide", {}, list(options.models), [], []),
        locate=lambda row: f"row {row + 1} of {name}",
    )


def _header(source: Source, dimensions: tuple[int, ...]) -> tuple[tuple[int, ...], bool, Any]:
    with refusing_damage(source.name, "npy"):
        old = npy_format.read_magic(source.file) == (1, 0)
        read_header = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
        shape, column_major, dtype = read_header(source.file)
    if dtype.kind not in "fiu" or len(shape) not in dimensions or min(shape) < 0:
        raise InvalidInputError(
            f"{source.name} must hold real numbers, with a row per unit and a column per model. "
            "Arrays of objects are pickles, and are never loaded.",
            file=source.name,
        )
    return shape, column_major, dtype


def open_npy(source: Source, options: ReadOptions, limits: ReadLimits) -> Grid:
    name, (shape, column_major, dtype) = source.name, _header(source, (1, 2))
    n_rows, width = shape[0], math.prod(shape[1:])
    limits.check_width(name, width)
    limits.check_cells(name, n_rows * (width - len(options.ignore) - len(options.attributes) - 4))
    header = options.models or (("value",) if width == 1 else ())
    if len(header) != width:
        raise InvalidInputError(
            f"{name} has {width} columns and no header, and `models` has {len(header)} names. "
            "Name each column, in order, in `models`.",
            file=name,
        )
    offset = source.file.tell()

    def load(wanted: Wanted) -> Cells:
        wanted.check_rows(n_rows)
        with refusing_damage(name, "npy"):
            mapped = MappedFile(source.file)
            flat = np.frombuffer(mapped.data, dtype, n_rows * width, offset)
        array = flat.reshape((n_rows, width), order="F" if column_major else "C")
        cells = _COLUMN_MAJOR_CELLS if column_major else _ROW_MAJOR_CELLS
        step = max(cells // width, _FEWEST_ROWS)

        def batches() -> Iterator[Batch]:
            for start in range(0, n_rows, step):
                yield dict(enumerate(array[start : start + step].T))
                mapped.release_pages()

        return Cells(n_rows, batches())

    return Grid(FileReading(name, "npy"), header, [True] * width, load, headerless=True)
