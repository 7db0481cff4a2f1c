"""Cells of several numbers. A file has a column for each, such as `model:class` or `model:level`.

Files are read, joined and appended as flat tables of such columns, and folded at the end.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.grid import Grid
from stackledger.readers.ids import level_keys
from stackledger.readers.model_names import stem_of
from stackledger.readers.options import ReadOptions
from stackledger.readers.table import Table
from stackledger.readers.wording import listed, quoted
from stackledger.schemas.columns import PART_MARK, split_column

# What R's make.names, and people, put in the place of the colon.
_OTHER_MARKS = "._ "
_SAMPLED_ROWS, _SUM_TOLERANCE = 200, 0.02


def with_columns_of_models(options: ReadOptions, grids: Sequence[Grid]) -> ReadOptions:
    """A name in `models` stands for all of that model's columns."""
    header = dict.fromkeys(name for grid in grids for name in grid.header)
    columns = [
        column
        for model in options.models
        for column in [c for c in header if c != model == split_column(c, options.classes)[0]]
        or [model]
    ]
    return replace(options, models=tuple(columns))


def name_parts(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """Columns whose names lack the colon are one model's parts; or classes, if they add up to 1."""
    scored = [table for table in tables if table.models]
    labels = [
        table.columns["y"] for table in tables if "y" in table.columns and options.has_classes
    ]
    classes = options.classes or (tuple(pl.concat(labels).unique()) if labels else ())
    names = list(options.model_names) if len(options.model_names) == len(scored) else None
    named = []
    for table in tables:
        model = (names.pop(0) if names else stem_of(table)) if table.models else ""
        is_plain = len(table.models) > 1 and not any(PART_MARK in name for name in table.models)
        pairs = None
        if is_plain and options.has_classes:
            pairs = _recognised(table, classes, model)
        elif is_plain and len(scored) + len(options.model_names) > 1:
            pairs = [(model, name) for name in table.models]
        named.append(replace(table, models=tuple(map(PART_MARK.join, pairs))) if pairs else table)
    return named


def fold_parts(table: Table, options: ReadOptions) -> Table:
    """Where no column names a class, each stays one number: that of the second of two classes."""
    pairs = [split_column(column, options.classes) for column in table.models]
    noun = table.cell_type.part_noun
    if all(part is None for _, part in pairs):
        return table
    if bare := [model for model, part in pairs if part is None]:
        raise InvalidInputError(
            f"Column {quoted(bare[0])} names no {noun}, as the others do. Call it "
            f"MODEL:{noun.upper()}, or name it in `attributes` or `ignore`.",
            column=bare[0],
        )
    written = pl.Series([*options.classes, *(part for _, part in pairs)], dtype=pl.String)
    parts, models = _one_spelling(written, pairs), list(dict.fromkeys(m for m, _ in pairs))
    own = parts[len(options.classes) :]
    found = set(own)
    classes = [part for part in dict.fromkeys(parts) if part in found]
    position = {pair: at for at, pair in enumerate(zip((m for m, _ in pairs), own, strict=True))}
    wanted = [(model, part) for part in classes for model in models]
    is_absent = np.array([pair not in position for pair in wanted])
    if is_absent.any() and options.scale != "draws":
        raise InvalidInputError(
            f"There is no column {quoted(PART_MARK.join(wanted[is_absent.argmax()]))}. Each model "
            f"needs the same, one for each {noun}: {listed(classes)}."
            + " Give zeros for a class that it never saw."
            * options.has_classes
        )
    flat = table.values.T[[position.get(pair, 0) for pair in wanted]]
    flat[is_absent] = np.nan
    values = flat.reshape(len(classes), len(models), -1).T
    return replace(table, models=tuple(models), values=values, parts=tuple(classes))


def _one_spelling(written: pl.Series, pairs: list[tuple[str, str | None]]) -> list[str]:
    """The first of each, unless one model has two of them: then the difference is meant."""
    keys = level_keys(written).to_list()
    own = set(zip((model for model, _ in pairs), keys[-len(pairs) :], strict=True))
    if len(own) < len(pairs):
        return written.to_list()
    first = dict(zip(reversed(keys), reversed(written.to_list()), strict=True))
    return [first[key] for key in keys]


def _recognised(table: Table, classes: Sequence[str], model: str) -> list[tuple[str, str]] | None:
    """One model's file, with the classes as its header; or columns such as rf_yes and rf_no."""
    known = set(level_keys(pl.Series(classes, dtype=pl.String)))
    head, readings = table.values[:_SAMPLED_ROWS], [[(model, name) for name in table.models]]
    for mark in _OTHER_MARKS:
        for split in (str.rpartition, str.partition):
            readings.append([split(name, mark)[::2] for name in table.models])
    for pairs in readings:
        owners = np.array([owner for owner, _ in pairs])
        found = set(level_keys(pl.Series([part for _, part in pairs], dtype=pl.String)))
        sums = [head[:, owners == owner].sum(axis=1) for owner in set(owners)]
        if known and known <= found and np.abs(np.array(sums) - 1).max() <= _SUM_TOLERANCE:
            return pairs
    return None
