"""What NONMEM's and Monolix's scores mean, and the constant by which they differ."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.readers.extract import extract_table
from stackledger.readers.grid import Grid
from stackledger.readers.names import folded
from stackledger.readers.options import ReadLimits, ReadOptions
from stackledger.readers.roles import Roles
from stackledger.readers.rows import describe_row, positions_in, row_keys
from stackledger.readers.table import Table
from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import as_columns

TOOLS = {"nonmem": "NONMEM", "monolix": "Monolix"}

_MONOLIX_METHODS = {"importanceSampling", "linearization"}
_LOG_DENSITY_PER_RECORD = -math.log(2 * math.pi) / 2


def check_tool_output(grid: Grid, options: ReadOptions) -> None:
    """Recognises Monolix's file, which is plain CSV, and holds the declaration against both."""
    file, methods = grid.file, set(grid.header[1:])
    if file.format == "csv" and grid.header[0] == "id" and methods and methods <= _MONOLIX_METHODS:
        file.format = "monolix"
        if len(methods) > 1 and options.value_column is None and not options.ignore:
            raise InvalidInputError(
                f"{file.name} has two estimates of one model's likelihood. Set `value_column` to "
                "importanceSampling or linearization.",
                file=file.name,
            )
    if file.format not in TOOLS:
        return
    what = f"{file.name} is {TOOLS[file.format]} output"
    if (options.unit, options.scale) != ("subject", "minus_two_log"):
        raise InvalidInputError(
            f"{what}, with -2 log-likelihood for each subject. Set `unit` to subject and `scale` "
            "to minus_two_log.",
            file=file.name,
        )
    if options.scheme is None:
        raise InvalidInputError(
            f"{what}, which is usually in-sample and then cannot be stacked. If the model was "
            "fitted without these subjects, say how in `scheme`: holdout, kfold or loso.",
            file=file.name,
        )


def is_record_counts(grid: Grid) -> bool:
    return len(grid.header) <= 3 and _counts_roles(grid, only=True) is not None


def restore_constants(
    table: Table, parts: Sequence[Table], counts: Grid | None, limits: ReadLimits
) -> Table:
    """NONMEM leaves n log(2 pi) out of a subject's -2 log-likelihood, and Monolix does not."""
    formats = {(part.report.files[0].format, model) for part in parts for model in part.models}
    nonmem = {model for file_format, model in formats if file_format == "nonmem"}
    others = {(file_format, model) for file_format, model in formats if file_format != "nonmem"}
    if nonmem & {model for _, model in others}:
        raise InvalidInputError(
            "One model has folds from NONMEM and folds from elsewhere, which differ by a "
            "constant. Check `model_names`."
        )
    report = table.report
    if counts is None:
        if nonmem and others:
            raise InvalidInputError(
                "NONMEM leaves the constant n log(2 pi) out of OBJ, while Monolix and log "
                "densities include it. To mix them, add a file with the columns ID and n_obs, "
                "and name it in `record_counts`.",
                option="record_counts",
            )
        note = "OBJ lacks the constant n log(2 pi), which changes the scores and not the weights."
        return replace(table, report=replace(report, notes=report.notes + [note] * bool(nonmem)))
    record_counts = _record_counts(table, counts, limits)
    offsets = table.offsets
    for model in sorted(nonmem):
        offsets[model] = offsets.get(model, 0.0) + _LOG_DENSITY_PER_RECORD * record_counts
    note = f"The constant n log(2 pi) is restored to OBJ from the counts in {counts.file.name}."
    report = replace(
        report, files=[*report.files, counts.file], notes=report.notes + [note] * bool(nonmem)
    )
    return replace(table, report=report).with_columns(
        as_columns("offsets", offsets) | {"record_counts": record_counts}
    )


def _counts_roles(grid: Grid, only: bool = False) -> Roles | None:
    names = [folded(name) for name in grid.header]
    ids = [column for column, name in enumerate(names) if name in ("id", "subject")]
    counts = [column for column, name in enumerate(names) if name in ("n_obs", "nobs")]
    if len(ids) != 1 or len(counts) != 1 or (only and sum(map(bool, names)) > 2):
        return None
    return Roles({"subjects": ids[0]}, scores=counts)


def _record_counts(table: Table, grid: Grid, limits: ReadLimits) -> Floats:
    """In the table's order. The file may list more subjects, such as those of the test set."""
    name, roles, fields = grid.file.name, _counts_roles(grid), ["subjects"]
    if roles is None:
        raise InvalidInputError(f"{name} needs the columns ID and n_obs.", file=name)
    if "subjects" not in table.ids or "observations" in table.ids:
        raise InvalidInputError(
            f"The record counts in {name} apply only to a matrix with one row and id per subject."
        )
    # Counts are whole, so the last may well equal the sum of the others.
    options = ReadOptions("subject", "prediction", footer_rows=0)
    listing = extract_table(grid, roles, options, limits)
    keys, counts = row_keys(listing, fields), listing.values[:, 0]
    valid = np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))
    valid &= keys.is_first_distinct().to_numpy()
    if not valid.all():
        raise InvalidInputError(
            f"In {listing.locate(int(valid.argmin()))}, the ID is repeated or n_obs is no count.",
            file=name,
        )
    rows = positions_in(keys, row_keys(table, fields))
    if rows.has_nulls():
        absent = describe_row(table, fields, rows.is_null().arg_true()[0])
        raise InvalidInputError(f"The {absent} is missing from {name}.", file=name)
    return counts.take(rows.to_numpy())
