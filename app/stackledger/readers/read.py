"""From uploaded files to one table."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.combine import combine_tables
from stackledger.readers.extract import extract_table
from stackledger.readers.formats import open_grid
from stackledger.readers.formats.npy import is_cube, read_cube
from stackledger.readers.grid import Grid
from stackledger.readers.hub import is_model_output, read_hub
from stackledger.readers.ids import canonical_ids, counts_rows
from stackledger.readers.long_form import pivot, refuse_undeclared_long_form
from stackledger.readers.loo_output import loo_roles
from stackledger.readers.model_names import name_models
from stackledger.readers.option_checks import (
    check_against_files,
    check_against_table,
    check_options,
)
from stackledger.readers.options import ReadLimits, ReadOptions, Source
from stackledger.readers.parts import fold_parts, name_parts, with_columns_of_models
from stackledger.readers.pharmacometrics import check_tool_output
from stackledger.readers.record_counts import is_record_counts, restore_constants
from stackledger.readers.roles import assign_roles
from stackledger.readers.stan import holds_draws, read_chains
from stackledger.readers.table import Table, merge_readings
from stackledger.schemas.column_names import is_unnamed
from stackledger.schemas.columns import PART_MARK


def read_matrix(sources: Sequence[Source], options: ReadOptions, limits: ReadLimits) -> Table:
    """Raises InvalidInputError or LimitExceededError, and nothing else, whatever the bytes."""
    check_options(options, [source.name for source in sources])
    chains = [source for source in sources if holds_draws(source, options)]
    cubes = [source for source in sources if options.has_parts and is_cube(source)][:1]
    if chains or cubes:
        table = (
            read_chains(chains, options, limits) if chains else read_cube(cubes[0], options, limits)
        )
        table = _with_rows(
            table, [s for s in sources if s not in (chains or cubes)], options, limits
        )
    else:
        table = _read_tables(sources, options, replace(limits, counts_parts=options.has_parts))
    limits.check_models("The upload", len(table.models))
    report = replace(table.report, models=list(table.models))
    return replace(table, report=report, has_missing=options.missing is not None)


def _with_rows(
    cells: Table, others: list[Source], options: ReadOptions, limits: ReadLimits
) -> Table:
    """Where a file holds only cells, another may say what is known of their rows."""
    options = replace(options, models=(), value_column=None, combine=None, layout="wide")
    grids = [open_grid(source, options, limits) for source in others]
    check_against_files(options, grids)
    if not grids:
        return cells
    rows, *more = _read_each(grids, options, limits)
    if more or rows.models or rows.n_rows != cells.n_rows:
        raise InvalidInputError(
            f"Beside {cells.report.files[0].name}, send at most one file, with the ids of their "
            f"{cells.n_rows} rows in order, and any outcomes. Name its other columns in "
            "`attributes` or `ignore`."
        )
    report = merge_readings([cells.report, rows.report])
    return replace(cells, columns=rows.columns, report=report, row_numbers=rows.row_numbers)


def _read_tables(sources: Sequence[Source], options: ReadOptions, limits: ReadLimits) -> Table:
    grids, counts = _open(sources, options, limits)
    if options.has_parts and any(map(is_model_output, grids)):
        return fold_parts(read_hub(grids, options, limits), options)
    if options.has_parts:
        options = with_columns_of_models(options, grids)
    check_against_files(options, grids)
    for grid in grids:
        check_tool_output(grid, options)
    tables = _read_each(grids, options, limits)
    if not (options.combine or options.model_names) and all(
        grid.file.format == "loo" for grid in grids
    ):
        options = replace(options, combine="join")  # As loo itself compares models.
    if options.has_parts:
        tables = name_parts(tables, options)
    if not (options.has_parts and all(PART_MARK in m for t in tables for m in t.models)):
        tables = name_models(tables, options)
    table = combine_tables(tables, options, limits)
    check_against_table(options, table)
    table = restore_constants(table, tables, counts, limits)
    return fold_parts(table, options) if options.has_parts else table


def _open(
    sources: Sequence[Source], options: ReadOptions, limits: ReadLimits
) -> tuple[list[Grid], Grid | None]:
    """The files of the matrix, and the file of record counts."""
    grids: list[Grid] = []
    counts: list[Grid] = []
    tables = list(options.table)
    for source in sources:
        if source.name == options.record_counts:
            counts.append(open_grid(source, ReadOptions(options.unit, options.scale), limits))
            continue
        grid = open_grid(source, replace(options, table=tuple(tables[:1])), limits)
        if len(options.table) > 1 and grid.file.table is not None:
            tables = tables[1:]
        plain = options.record_counts is None and is_record_counts(grid)
        (counts if plain else grids).append(grid)
    runs = sum(grid.file.table is not None for grid in grids)
    if len(options.table) not in (0, 1, runs):
        raise InvalidInputError(
            f"`table` has {len(options.table)} numbers for {runs} NONMEM files. Give one for all, "
            "or one for each, in order.",
            option="table",
        )
    if len(counts) > 1 or not grids:
        raise InvalidInputError(
            "Send at least one file of scores, and at most one of record counts (ID and n_obs)."
        )
    return grids, counts[0] if counts else None


def _read_each(grids: list[Grid], options: ReadOptions, limits: ReadLimits) -> list[Table]:
    """One wide table per file."""
    tables: list[Table] = []
    found = []
    for grid in grids:
        roles = loo_roles(grid, options) or assign_roles(grid, options)
        cells_so_far = sum(table.values.size for table in tables)
        tables.append(extract_table(grid, roles, options, limits, cells_so_far))
        found.append(roles)
    tables = _mark_row_numbers(tables, options)
    for at, (grid, roles) in enumerate(zip(grids, found, strict=True)):
        if roles.model_labels is not None:
            by_part = None if roles.part_labels is None else grid.header[roles.part_labels]
            tables[at] = pivot(
                tables[at], grid.header[roles.model_labels], by_part, options, limits
            )
        elif options.layout is None and not options.models:
            refuse_undeclared_long_form(tables[at])
    return tables


def _mark_row_numbers(tables: list[Table], options: ReadOptions) -> list[Table]:
    """Row names that count in order say no more than a row's position does, so they are left out,
    unless those of another fold show that they are more. Other whole numbers are marked."""
    ids, column = f"{options.unit}s", f"{options.unit}_column"
    unnamed = {
        at: canonical_ids(table.columns[ids]).cast(pl.Int64, strict=False)
        for at, table in enumerate(tables)
        if (name := table.report.columns.get(column)) is not None
        and is_unnamed(name)
        and name not in (options.subject_column, *options.observation_column)
    }
    if any(numbers.has_nulls() for numbers in unnamed.values()):
        return tables
    in_order = all(counts_rows(n) and (n.diff() == 1).all() for n in unnamed.values())
    note = "The unnamed column only counts the rows, so it is not taken as ids."
    tables = list(tables)
    for at in unnamed:
        report = tables[at].report
        if in_order:
            names = dict(report.columns)
            ignored = [names.pop(column), *report.ignored]
            report = replace(report, columns=names, ignored=ignored, notes=[note])
            tables[at] = replace(tables[at], report=report).with_columns({ids: None})
        else:
            tables[at] = replace(tables[at], row_numbers=True)
    return tables
