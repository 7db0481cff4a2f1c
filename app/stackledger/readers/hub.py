"""A forecast hub's files as they are published: its `model-output`, and its `target-data`."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.append import append_tables
from stackledger.readers.extract import extract_table
from stackledger.readers.grid import Grid
from stackledger.readers.ids import level_keys, moments_of
from stackledger.readers.long_form import pivot
from stackledger.readers.model_names import stem_of
from stackledger.readers.options import ReadLimits, ReadOptions
from stackledger.readers.roles import Roles
from stackledger.readers.rows import describe_row, positions_in, row_keys
from stackledger.readers.table import Table, merge_readings
from stackledger.readers.wording import listed

_OUTPUT_TYPES = {"quantiles": "quantile", "draws": "sample"}
_IDS = {
    "subjects": ("location",),
    "origins": ("reference_date", "origin_date"),
    "targets": ("target_end_date", "date"),
}
_DATED = re.compile(r"^\d{4}-\d\d-\d\d-")


def is_model_output(grid: Grid) -> bool:
    return {"output_type", "output_type_id", "value"} <= set(grid.header)


def read_hub(grids: Sequence[Grid], options: ReadOptions, limits: ReadLimits) -> Table:
    """A row for each place, origin and target date that has an outcome."""
    if options.scale not in _OUTPUT_TYPES:
        raise InvalidInputError("A hub's model output is read with scale=quantiles or scale=draws.")
    if len(outcomes := [grid for grid in grids if not is_model_output(grid)]) != 1:
        raise InvalidInputError("Beside a hub's model output, send its one file of target data.")
    outputs = [_forecasts(grid, options, limits) for grid in grids if is_model_output(grid)]
    table = append_tables(outputs)
    if not table.n_rows:
        raise InvalidInputError(f"No row has the output type {_OUTPUT_TYPES[options.scale]!r}.")
    if len(targets := table.attributes.get("target", pl.Series()).unique().sort()) > 1:
        raise InvalidInputError(
            f"The files forecast several targets: {listed(targets.to_list())}. Keep only one."
        )
    wide = pivot(table, "model_id", "output_type_id", options, limits)
    return _with_outcomes(wide, _read(outcomes[0], ("observation", "value"), options, limits))


def _forecasts(grid: Grid, options: ReadOptions, limits: ReadLimits) -> Table:
    table = _read(grid, ("value",), options, limits)
    labels = table.attributes
    named = pl.repeat(_DATED.sub("", stem_of(table)), table.n_rows, eager=True)
    parts = labels["output_type_id"]
    table = table.with_columns(
        {
            "attributes.model_id": labels.get("model_id", named),
            "attributes.output_type_id": level_keys(parts) if len(parts) else parts,
            "attributes.output_type": None,
        }
    )
    # A peak has no date, and so no outcome to go by.
    is_dated = moments_of(table.ids["targets"]).is_not_null()
    return table.only_rows(
        (is_dated & (labels["output_type"] == _OUTPUT_TYPES[options.scale])).to_numpy()
    )


def _read(
    grid: Grid, value_names: Sequence[str], options: ReadOptions, limits: ReadLimits
) -> Table:
    header = list(grid.header)
    value = next((header.index(name) for name in value_names if name in header), None)
    ids = {role: name for role, names in _IDS.items() for name in names[::-1] if name in header}
    if value is None or "targets" not in ids:
        raise InvalidInputError(
            f"{grid.file.name} needs the columns target_end_date (or date) and {value_names[0]}.",
            file=grid.file.name,
        )
    others = [
        at for at, name in enumerate(header) if name and at != value and name not in options.ignore
    ]
    plain = replace(options, footer_rows=0, missing="allow")
    table = extract_table(grid, Roles({}, scores=[value], attributes=others), plain, limits)
    moved = {role: table.attributes[name] for role, name in ids.items()}
    return table.with_columns(moved | {f"attributes.{name}": None for name in ids.values()})


def _with_outcomes(wide: Table, outcomes: Table) -> Table:
    outcomes = outcomes.only_rows(~np.isnan(outcomes.values[:, 0]))
    fields = [role for role in ("subjects", "targets") if role in wide.ids and role in outcomes.ids]
    keys = row_keys(outcomes, fields)
    if len(twice := keys.is_duplicated().arg_true()):
        raise InvalidInputError(
            f"There are several outcomes for the {describe_row(outcomes, fields, twice[0])}. Keep "
            "one release of one target."
        )
    found = positions_in(keys, row_keys(wide, fields))
    if found.is_null().all():
        raise InvalidInputError("The target data has no outcome for any of these forecasts.")
    report = replace(
        merge_readings([wide.report, outcomes.report]), attributes=list(wide.attributes)
    )
    if found.has_nulls():
        report.notes.append(
            f"{found.null_count():,} forecasts have no outcome yet, and are left out."
        )
    known = replace(wide, report=report).only_rows(found.is_not_null().to_numpy())
    return known.with_columns({"y": outcomes.values[found.drop_nulls().to_numpy(), 0]})
