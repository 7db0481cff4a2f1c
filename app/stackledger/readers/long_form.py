"""The long form, with one row for each id and model, and perhaps for each part of a cell."""

from dataclasses import replace

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.join import agree, disagreement
from stackledger.readers.options import ReadLimits, ReadOptions
from stackledger.readers.rows import describe_row, positions_in, row_keys, shared_id_fields
from stackledger.readers.table import Table
from stackledger.readers.wording import listed, quoted
from stackledger.schemas.columns import PART_MARK
from stackledger.stacking.arrays import Indices
from stackledger.stacking.dataset import as_columns


def pivot(
    table: Table,
    model_column: str,
    part_column: str | None,
    options: ReadOptions,
    limits: ReadLimits,
) -> Table:
    """Models come in the order of their first rows, and ids in that of the first model.

    The parts of a cell are the labels of `part_column`, or else several columns of values.
    """
    file, fields = table.report.files[0].name, shared_id_fields([table])
    remedy = f"If column {quoted(model_column)} does not name models, set `layout` to wide."
    if not fields:
        raise InvalidInputError(
            f"{file} is in long form and has no ids to match the models' rows by. Name their "
            f"column in `subject_column` or `observation_column`. {remedy}",
            file=file,
        )
    table = _by_model(table, model_column, options)
    owners = labels = table.attributes[model_column]
    if part_column is not None:
        labels = owners + PART_MARK + table.attributes[part_column]
    keys, names = row_keys(table, fields), labels.unique(maintain_order=True)
    first_rows = keys.is_first_distinct().arg_true().to_numpy().astype(np.intp)
    limits.check_models(file, len(names))
    limits.check_cells(file, len(first_rows) * len(names) * len(table.models))
    rows = positions_in(keys[first_rows], keys).to_numpy()
    columns = positions_in(names, labels).to_numpy()

    source = np.full((len(names), len(first_rows)), -1)
    source[columns, rows] = np.arange(table.n_rows)
    if (twice := source[columns, rows] != np.arange(table.n_rows)).any():
        row = int(source[columns, rows][twice.argmax()])
        raise InvalidInputError(
            f"There is a duplicate of {describe_row(table, fields, row)} for model "
            f"{quoted(labels[row])} in {file}, so rows cannot be matched. Name a column that tells "
            "such rows apart in `observation_column`."
        )
    if not options.may_lack_cells and len(absent := np.argwhere(source < 0)):
        more = f", and so are {len(absent) - 1} more" if len(absent) > 1 else ""
        raise InvalidInputError(
            f"The {describe_row(table, fields, int(first_rows[absent[0, 1]]))} is missing from "
            f"model {quoted(names[int(absent[0, 0])])} in {file}{more}. Every model needs a value "
            f"for every row, unless `missing` is allow. {remedy}"
        )
    values = np.where(source < 0, np.nan, table.values.T[:, source]).swapaxes(0, 1)
    parts = [PART_MARK + name for name in table.models] if len(table.models) > 1 else [""]
    offsets = {
        model: offset[source[at]]
        if (at := names.index_of(model)) is not None
        else offset[first_rows]
        for model, offset in table.offsets.items()
    }
    keyed = dict.fromkeys(name for name in (model_column, part_column) if name is not None)
    wide = _one_row_each(table.with_columns(as_columns("attributes", keyed)), first_rows, rows)
    return replace(
        wide.with_columns(as_columns("offsets", offsets)),
        models=tuple(name + part for name in names for part in parts),
        values=values.reshape(-1, len(first_rows)).T,
    )


def _by_model(table: Table, model_column: str, options: ReadOptions) -> Table:
    """The rows of the chosen models, one model after another."""
    owners = table.attributes[model_column]
    models = (
        pl.Series(options.models, dtype=pl.String)
        if options.models
        else owners.unique(maintain_order=True)
    )
    places = positions_in(models, owners).to_frame("place").with_row_index("row").drop_nulls()
    if places.is_empty():
        file = table.report.files[0].name
        raise InvalidInputError(
            f"`models` names {listed(options.models)}; {file} has none of them."
        )
    return table.take_rows(
        places.sort("place", maintain_order=True)["row"].to_numpy().astype(np.intp)
    )


def _one_row_each(table: Table, first_rows: Indices, rows: Indices) -> Table:
    """What is known of an id must be the same in all of its rows."""
    firsts = first_rows[rows]
    for role, numbers in table.numbers.items():
        if not (same := agree(numbers, numbers[firsts])).all():
            row = int(same.argmin())
            raise disagreement(role, table.locate(int(firsts[row])), table.locate(row))
    differing = sorted(
        n for n, labels in table.attributes.items() if not labels.equals(labels[firsts])
    )
    wide = table.take_rows(first_rows).with_columns(
        as_columns("attributes", dict.fromkeys(differing))
    )
    report = table.report.without(differing)
    return replace(wide, report=replace(report, attributes=list(wide.attributes)))


def refuse_undeclared_long_form(table: Table) -> None:
    """Read as one model, such a file would have its models summed by subject."""
    fields = shared_id_fields([table])
    if len(table.models) != 1 or not fields or not table.attributes:
        return
    keys = row_keys(table, fields)
    n_ids = keys.n_unique()
    for name, labels in table.attributes.items():
        if n_ids < len(keys) == pl.DataFrame({"key": keys, "label": labels}).n_unique():
            raise InvalidInputError(
                f"Each id in {table.report.files[0].name} has one row per label in column "
                f"{quoted(name)}. If those are models, name the column in `model_column`; if "
                "not, set `layout` to wide.",
                column=name,
            )
