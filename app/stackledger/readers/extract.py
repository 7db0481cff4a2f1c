"""Turns one file's grid into a table, or names the cell that prevents it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.columns import BadCell, fill_columns
from stackledger.readers.footer import count_footer_rows
from stackledger.readers.grid import Cells, Grid, Wanted, place
from stackledger.readers.ids import composite_ids
from stackledger.readers.notation import MISSING, looks_like_number
from stackledger.readers.options import ReadLimits, ReadOptions
from stackledger.readers.plausibility import (
    are_labels,
    refuse_by_name,
    refuse_by_values,
    refuse_model_called_y,
)
from stackledger.readers.roles import Roles
from stackledger.readers.table import FileReading, Reading, Table
from stackledger.readers.wording import quoted, quoted_cell
from stackledger.schemas.columns import FILE_OPTIONS, ID_COLUMNS, PART_MARK
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.dataset import as_columns

_MISSING_IDS = ["NA", "NaN", "nan", "#N/A", "<NA>"]


def extract_table(
    grid: Grid, roles: Roles, options: ReadOptions, limits: ReadLimits, cells_so_far: int = 0
) -> Table:
    """One row per row of the file. In long form, the models' names are among the attributes."""
    file, header = grid.file, grid.header
    named = {role: column for role, column in roles.named.items() if column is not None}
    named |= as_columns("offsets", roles.offsets)
    ids = [column for role, column in named.items() if role in ID_COLUMNS]
    keys = [*ids, *roles.observation_parts]
    keys += [column for column in (roles.model_labels, roles.part_labels) if column is not None]
    texts = [*ids, named["y"]] if options.has_classes and "y" in named else ids
    others = {column for column in named.values() if column not in texts}
    # A name such as tree:yes leaves no doubt.
    is_by_part = options.has_parts and not options.has_classes
    certain = {
        c for c in roles.scores if is_by_part or (options.has_parts and PART_MARK in header[c])
    }
    guessed = [
        column for column in roles.scores if column in roles.guessed and column not in certain
    ]
    limits.check_models(file.name, len(roles.scores))
    for column in roles.scores:
        _require_name(grid, column)
    for column in guessed:
        refuse_by_name(file.name, header[column])

    def check_rows(n_rows: int) -> None:
        limits.check_cells(file.name, n_rows * max(len(roles.scores), 1))
        limits.check_cells(file.name, cells_so_far + n_rows * len(roles.scores))

    label_columns = list(dict.fromkeys([*keys, *texts, *roles.attributes]))
    wanted = Wanted([*roles.scores, *others], label_columns, check_rows)
    if not wanted.numbers and not wanted.labels:
        raise InvalidInputError(f"{file.name} has no column left to read.", file=file.name)
    cells = grid.load(wanted)
    if cells.n_rows <= (options.footer_rows or 0) * (cells.lines is not None):
        raise InvalidInputError(f"{file.name} has no rows of values.", file=file.name)
    values = np.empty((cells.n_rows, len(roles.scores)), order="F")
    numbers = {column: np.empty(cells.n_rows) for column in others}
    labels, bad = fill_columns(
        cells,
        dict(zip(roles.scores, values.T, strict=True)) | numbers,
        list(wanted.labels),
        set(roles.scores) if options.may_lack_cells else (),
    )
    locate = _Locator(file, cells.lines)
    n = cells.n_rows - _skip_footer(file, cells, values, labels, ids, options, locate)
    if bad is not None and bad.row < n:
        raise _not_a_number(grid, bad, bad.column in roles.guessed, n, locate)
    values = np.asfortranarray(values[:n])
    labels = {column: series.head(n) for column, series in labels.items()}
    for column in keys:
        _require_ids(grid, column, labels[column], locate)
    for column in roles.attributes:
        if column in roles.guessed:
            _require_labels(grid, column, labels[column], locate)
    y = numbers[named["y"]][:n] if named.get("y") in numbers else None
    if y is not None and named["y"] in roles.guessed and roles.scores:
        refuse_model_called_y(file.name, y, options.scale)
    if guessed and roles.model_labels is None:
        cells_guessed = values[:, [c not in certain for c in roles.scores]] if certain else values
        refuse_by_values(file.name, [header[c] for c in guessed], cells_guessed, y, options.scale)

    parts = {header[column]: labels[column] for column in roles.observation_parts}
    models = [header[column] for column in roles.scores]
    attributes = {
        header[c]: labels[c] for c in wanted.labels if c not in texts and (header[c] or c in keys)
    }
    columns = {role: labels[c] if c in texts else numbers[c][:n] for role, c in named.items()}
    names = {option: header[named[role]] for role, option in FILE_OPTIONS.items() if role in named}
    if parts:
        columns["observations"], names["observation_column"] = (
            composite_ids(parts),
            ", ".join(parts),
        )
    return Table(
        models=tuple(models),
        values=values,
        scale=options.scale,
        row_noun="row",
        parts=(),
        columns=columns | as_columns("attributes", attributes),
        report=Reading(
            files=[file],
            layout="wide" if roles.model_labels is None else "long",
            columns=names,
            models=models,
            attributes=list(attributes),
            ignored=[header[column] for column in sorted(roles.ignored)],
        ),
        locate=locate,
    )


@dataclass(frozen=True)
class _Locator:
    file: FileReading
    lines: Indices | None

    def number(self, row: int) -> int:
        return row + 1 if self.lines is None else int(self.lines[row])

    def __call__(self, row: int) -> str:
        return place(self.file, self.number(row))


def _skip_footer(
    file: FileReading,
    cells: Cells,
    values: Floats,
    labels: dict[int, pl.Series],
    ids: list[int],
    options: ReadOptions,
    locate: Callable[[int], str],
) -> int:
    if cells.lines is None:
        return 0
    count = options.footer_rows
    if count is None:
        attributes = [series for column, series in labels.items() if column not in ids]
        count = count_footer_rows(values, [labels[column] for column in ids], attributes, locate)
    for line in cells.lines[cells.n_rows - count :].tolist():
        file.skip(line)
    return count


def _not_a_number(
    grid: Grid, bad: BadCell, guessed: bool, n_rows: int, locate: _Locator
) -> InvalidInputError:
    if bad.text.lower() in MISSING:
        # The reader of workbooks gives the two alike.
        blank = "a blank, or an error such as #DIV/0!" if grid.file.sheet else "an empty cell"
        cause = f"the value is missing ({quoted(bad.text) if bad.text else blank})"
        remedy = "Fill it in, remove the row, or set `missing` to allow for a model's forecast."
    else:
        cause = f"{quoted_cell(bad.text)} is not a number"
        remedy = "Correct it."
        if grid.file.decimal and looks_like_number(bad.text):
            remedy = (
                f"Write plain numbers with the decimal mark {grid.file.decimal!r}; or, if the "
                "other mark separates thousands, set `decimal`."
            )
    if guessed:
        remedy += " If the column is not a model, name it in `attributes` or `ignore`."
    if grid.file.decimal and bad.row == 0 and bad.text.lower() not in MISSING:
        remedy += " If this row is the header, give its number in `header_line`."
    elif grid.file.decimal and bad.row == n_rows - 1 > 0:
        remedy += " If the row is not part of the table, set `footer_rows`."
    name = grid.header[bad.column]
    return InvalidInputError(
        f"In {locate(bad.row)}, column {quoted(name)}, {cause}. {remedy}",
        file=grid.file.name,
        line=locate.number(bad.row),
        column=name,
    )


def _require_name(grid: Grid, column: int) -> None:
    if not grid.header[column]:
        raise InvalidInputError(
            f"Column {column + 1} of {grid.file.name} has values and no name. Name it in the "
            "header, or list the models in `models`.",
            file=grid.file.name,
        )


def _require_ids(grid: Grid, column: int, ids: pl.Series, locate: _Locator) -> None:
    missing = ids == ""
    marked = ids.is_in(_MISSING_IDS)
    # Among other words, one NA may be a pair of initials or a country.
    if marked.any() and (marked.sum() > 1 or ids.cast(pl.Int64, strict=False).null_count() == 1):
        missing |= marked
    if missing.any():
        row, name = missing.arg_true()[0], grid.header[column]
        raise InvalidInputError(
            f"In {locate(row)}, column {quoted(name)}, the id is missing. Every row needs its own.",
            file=grid.file.name,
            line=locate.number(row),
            column=name,
        )


def _require_labels(grid: Grid, column: int, labels: pl.Series, locate: _Locator) -> None:
    """A model whose values are missing or misspelled must not pass for an attribute."""
    distinct, name = labels.unique(), grid.header[column]
    if (distinct != "").any():
        _require_name(grid, column)
    if not name or are_labels(distinct):
        return
    if looks_like_number(labels[0]):
        raise InvalidInputError(
            f"Column {quoted(name)} of {grid.file.name} holds numbers stored as text. List the "
            "models in `models`, or name it in `attributes` or `ignore`.",
            file=grid.file.name,
            column=name,
        )
    raise _not_a_number(grid, BadCell(0, column, labels[0]), True, len(labels), locate)
