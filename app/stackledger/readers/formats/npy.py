"""NumPy arrays of numbers. They have no header, so the option `models` names their columns."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.lib import format as npy_format

from stackledger.errors import InvalidInputError
from stackledger.readers.formats.mapped import MappedFile
from stackledger.readers.grid import Batch, Cells, Grid, Wanted
from stackledger.readers.options import ReadLimits, ReadOptions, Source
from stackledger.readers.table import FileReading
from stackledger.readers.wording import refusing_damage
from stackledger.schemas.columns import PART_MARK

# Rows are turned into columns in blocks that stay in the processor's cache.
_ROW_MAJOR_CELLS = 1 << 18
_COLUMN_MAJOR_CELLS = 1 << 22
_FEWEST_ROWS = 2048


def open_npy(source: Source, options: ReadOptions, limits: ReadLimits) -> Grid:
    name = source.name
    with refusing_damage(name, "npy"):
        old = npy_format.read_magic(source.file) == (1, 0)
        read_header = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
        shape, column_major, dtype = read_header(source.file)
    if dtype.kind not in "fiu" or len(shape) not in (1, 2, 2 + options.has_parts) or min(shape) < 0:
        raise InvalidInputError(
            f"{name} must hold real numbers, with a row per unit and a column per model. "
            "Arrays of objects are pickles, and are never loaded.",
            file=name,
        )
    n_rows, width = shape[0], math.prod(shape[1:])
    limits.check_width(name, width)
    limits.check_cells(name, n_rows * (width - len(options.ignore) - len(options.attributes) - 4))
    header = options.models or (("value",) if width == 1 else ())
    if len(shape) == 3:
        header = _columns_by_part(name, shape, column_major, options)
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


def _columns_by_part(
    name: str, shape: tuple[int, ...], column_major: bool, options: ReadOptions
) -> tuple[str, ...]:
    implied = {"normal": ["mean", "sd"], "draws": range(1, shape[2] + 1)}.get(options.scale, ())
    models, classes = options.models, list(map(str, options.classes or options.levels or implied))
    if shape[1:] != (len(models), len(classes)):
        raise InvalidInputError(
            f"{name} has {shape[1]} models, with {shape[2]} numbers in a cell. Name each, in "
            "order, in `models` and in `classes` or `levels`.",
            file=name,
        )
    pairs = (
        (p[::-1] for p in product(classes, models)) if column_major else product(models, classes)
    )
    return tuple(map(PART_MARK.join, pairs))
