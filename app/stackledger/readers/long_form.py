"""The long form, with one row for each id and model."""

from dataclasses import replace

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.join import join_tables
from stackledger.readers.options import ReadLimits, ReadOptions
from stackledger.readers.rows import row_keys, shared_id_fields
from stackledger.readers.table import Table
from stackledger.readers.wording import listed, quoted


def pivot(table: Table, model_column: str, options: ReadOptions, limits: ReadLimits) -> Table:
    """Models come in the order of their first rows, and ids in that of the first model."""
    file = table.report.files[0].name
    remedy = f"If column {quoted(model_column)} does not name models, set `layout` to wide."
    if not shared_id_fields([table]):
        raise InvalidInputError(
            f"{file} is in long form and has no ids to match the models' rows by. Name their "
            f"column in `subject_column` or `observation_column`. {remedy}",
            file=file,
        )
    attributes = dict(table.attributes)
    labels = attributes.pop(model_column).to_frame("model").with_row_index("row")
    if options.models:
        labels = labels.filter(pl.col("model").is_in(options.models))
    limits.check_models(file, labels["model"].n_unique())
    groups = labels.group_by("model", maintain_order=True).agg("row")
    if groups.is_empty():
        raise InvalidInputError(
            f"`models` names {listed(options.models)}; {file} has none of them."
        )
    rows_of = dict(zip(groups["model"], groups["row"], strict=True))
    report = replace(table.report, attributes=list(attributes))
    table = replace(table, report=report).with_columns({f"attributes.{model_column}": None})
    parts = [
        replace(table.take_rows(rows_of[model].to_numpy().astype(np.int64)), models=(model,))
        for model in options.models or rows_of
        if model in rows_of
    ]
    wide = join_tables(parts, by_position=False, remedy=remedy)
    return replace(wide, report=replace(wide.report, files=table.report.files))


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
