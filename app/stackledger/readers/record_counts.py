"""The constant that NONMEM leaves out: log(2 pi) for each record that it takes to be normal.

A run that codes its own likelihood, or censors records by M3, has fewer of those than the others.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.readers.extract import extract_table
from stackledger.readers.grid import Grid
from stackledger.readers.options import ReadLimits, ReadOptions
from stackledger.readers.roles import Roles
from stackledger.readers.rows import describe_row, positions_in, row_keys
from stackledger.readers.table import Table
from stackledger.readers.wording import listed, quoted
from stackledger.schemas.column_names import folded
from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import as_columns

_LOG_DENSITY_PER_RECORD = -math.log(2 * math.pi) / 2
_COUNTS = re.compile(r"n[_. ]?obs(?:[:_.](?P<run>.+))?", re.IGNORECASE)
_ALL_RECORDS = ""
_NOT_RESTORED = (
    "OBJ lacks log(2 pi) for each normally distributed record. The weights are right only if "
    "every run has the same such records: not if one has a hand-coded likelihood or M3 censoring. "
    "Then send each run's counts, as the columns ID and n_obs:RUN."
)


def is_record_counts(grid: Grid) -> bool:
    named = [name for name in grid.header if folded(name)]
    ids, counts = _columns(grid)
    return len(ids) == 1 and bool(counts) and len(named) == len(counts) + 1


def restore_constants(
    table: Table, parts: Sequence[Table], grid: Grid | None, limits: ReadLimits
) -> Table:
    sources = [(part.report.files[0], model) for part in parts for model in part.models]
    nonmem = {model for file, model in sources if file.format == "nonmem"}
    others = {model for file, model in sources if file.format != "nonmem"}
    if nonmem & others:
        raise InvalidInputError(
            "One model has folds from NONMEM and folds from elsewhere, which differ by a "
            "constant. Check `model_names`."
        )
    counts = {} if grid is None else _read_counts(table, grid, nonmem, limits)
    # Either kind of run needs the Laplacian method, so that is where it cannot be ruled out.
    laplacian = {model for file, model in sources if "laplac" in (file.method or "").casefold()}
    if len(table.models) > 1 and (uncounted := sorted(laplacian - counts.keys())):
        raise InvalidInputError(
            f"The Laplacian runs ({listed(uncounted)}) may have a hand-coded likelihood or M3 "
            "censoring, and NONMEM leaves its constant out only for normally distributed records. "
            "Add a file that counts those for each subject, with the columns ID, n_obs and "
            f"{quoted(f'n_obs:{uncounted[0]}')} and so on: 0 where the likelihood is hand-coded.",
            option="record_counts",
        )
    report = table.report
    if grid is None:
        if nonmem and others:
            raise InvalidInputError(
                "NONMEM leaves the constant n log(2 pi) out of OBJ, while Monolix and log "
                "densities include it. To mix them, add a file with the columns ID and n_obs, "
                "and name it in `record_counts`.",
                option="record_counts",
            )
        notes = report.notes + [_NOT_RESTORED] * bool(nonmem)
        return replace(table, report=replace(report, notes=notes))
    offsets = table.offsets
    for model in sorted(nonmem):
        normal = counts.get(model, counts.get(_ALL_RECORDS))
        if normal is None:
            raise InvalidInputError(
                f"{grid.file.name} has no counts for {quoted(model)}. Add the column n_obs.",
                file=grid.file.name,
            )
        offsets[model] = offsets.get(model, 0.0) + _LOG_DENSITY_PER_RECORD * normal
    note = f"The constant n log(2 pi) is restored to OBJ from the counts in {grid.file.name}."
    report = replace(
        report, files=[*report.files, grid.file], notes=report.notes + [note] * bool(nonmem)
    )
    return replace(table, report=report).with_columns(
        as_columns("offsets", offsets) | {"record_counts": counts.get(_ALL_RECORDS)}
    )


def _columns(grid: Grid) -> tuple[list[int], dict[int, str]]:
    """Those of the ids, and the run of each column of counts."""
    ids = [at for at, name in enumerate(grid.header) if folded(name) in ("id", "subject")]
    matches = enumerate(_COUNTS.fullmatch(name.strip()) for name in grid.header)
    return ids, {at: match["run"] or _ALL_RECORDS for at, match in matches if match}


def _read_counts(table: Table, grid: Grid, runs: set[str], limits: ReadLimits) -> dict[str, Floats]:
    """In the table's order. The file may list more subjects, such as those of the test set."""
    name, (ids, columns), fields = grid.file.name, _columns(grid), ["subjects"]
    if len(ids) != 1 or not columns or len(set(columns.values())) < len(columns):
        raise InvalidInputError(f"{name} needs the columns ID and n_obs, each once.", file=name)
    if unknown := [run for run in columns.values() if run not in (_ALL_RECORDS, *runs)]:
        raise InvalidInputError(
            f"{name} has counts for {quoted(unknown[0])}, which is not among the NONMEM runs: "
            f"{listed(sorted(runs))}.",
            file=name,
        )
    if "subjects" not in table.ids or "observations" in table.ids:
        raise InvalidInputError(
            f"The record counts in {name} apply only to a matrix with one row and id per subject."
        )
    # Counts are whole, so the last may well equal the sum of the others.
    options = ReadOptions("subject", "prediction", footer_rows=0)
    listing = extract_table(
        grid, Roles({"subjects": ids[0]}, scores=list(columns)), options, limits
    )
    keys, counts = row_keys(listing, fields), listing.values
    valid = (np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))).all(axis=1)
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
    return dict(zip(columns.values(), counts[rows.to_numpy()].T.copy(), strict=True))
