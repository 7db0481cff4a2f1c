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
from stackledger.schemas.columns import PART_MARK
from stackledger.stacking.dataset import as_columns


def pivot(
    table: Table,
    model_column: str,
    class_column: str | None,
    options: ReadOptions,
    limits: ReadLimits,
) -> Table:
    """Models come in the order of their first rows, and ids in that of the first model.

    A model's classes are the labels of `class_column`, or else several columns of values.
    """
    file = table.report.files[0].name
    remedy = f"If column {quoted(model_column)} does not name models, set `layout` to wide."
    if not shared_id_fields([table]):
        raise InvalidInputError(
            f"{file} is in long form and has no ids to match the models' rows by. Name their "
            f"column in `subject_column` or `observation_column`. {remedy}",
            file=file,
        )
    keys = {"model": model_column} | ({"class": class_column} if class_column else {})
    labels = pl.DataFrame({key: table.attributes[name] for key, name in keys.items()})
    labels = labels.with_row_index("row")
    if options.models:
        labels = labels.filter(pl.col("model").is_in(options.models))
    limits.check_models(file, labels.n_unique(list(keys)))
    groups = labels.group_by(*keys, maintain_order=True).agg("row")
    if groups.is_empty():
        raise InvalidInputError(
            f"`models` names {listed(options.models)}; {file} has none of them."
        )
    if options.models:
        groups = groups.sort(pl.col("model").cast(pl.Enum(options.models)), maintain_order=True)
    attributes = [name for name in table.attributes if name not in keys.values()]
    table = replace(table, report=replace(table.report, attributes=attributes))
    table = table.with_columns(as_columns("attributes", dict.fromkeys(keys.values())))
    classes = [(name,) for name in table.models] if len(table.models) > 1 else [()]
    parts = [
        replace(
            table.take_rows(rows.to_numpy().astype(np.int64)),
            models=tuple(PART_MARK.join([*key, *part]) for part in classes),
        )
        for key, rows in zip(groups.select(*keys).iter_rows(), groups["row"], strict=True)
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
