"""Puts the models of several tables side by side, matching their rows by id."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.ids import level_keys
from stackledger.readers.rows import describe_row, positions_in, row_keys, shared_id_fields
from stackledger.readers.table import Table, merge_readings
from stackledger.readers.wording import listed, quoted
from stackledger.stacking.arrays import Floats, Mask
from stackledger.stacking.dataset import as_columns

# One file may hold the outcomes in single precision, or to six digits.
_SAME_NUMBER = 1e-5


def join_tables(tables: Sequence[Table], by_position: bool, remedy: str) -> Table:
    """In the first table's order. `by_position` allows it where ids cannot match the rows."""
    if len(tables) == 1:
        return tables[0]
    first, fields = tables[0], shared_id_fields(tables)
    distinct = False
    if fields:
        keys = row_keys(first, fields)
        distinct = keys.n_unique() == len(keys)
        tables = [first] + [
            _aligned(table, first, keys, fields, distinct or by_position, remedy)
            for table in tables[1:]
        ]
    else:
        _require_same_length(tables, by_position)
    models = tuple(model for table in tables for model in table.models)
    values = np.empty((first.n_rows, len(models)), order="F")
    np.concatenate([table.values for table in tables], axis=1, out=values)
    attributes, differing = _common_attributes(tables)
    for name in () if distinct else differing:
        # One label for a whole file describes its model, and says nothing of the rows.
        if any(t.attributes[name].n_unique() > 1 for t in tables if name in t.attributes):
            raise InvalidInputError(
                f"Rows cannot be matched by position: column {quoted(name)} differs between the "
                "files. Name the columns that identify a row in `observation_column`; or, if the "
                "rows are in one order, name this one in `ignore`."
            )
    report = merge_readings([table.report for table in tables]).without(differing)
    notes = [] if fields else ["The files share no ids, so their rows are matched by position."]
    columns = {role: column for table in reversed(tables) for role, column in table.ids.items()}
    numbers = {role: _agreed_numbers(tables, role) for table in tables for role in table.numbers}
    # Each one-model file may call its own offsets by the same column name.
    offsets = {model: offset for table in tables for model, offset in table.offsets.items()}
    offsets |= {m: t.offsets[m] for t in tables for m in t.models if m in t.offsets}
    k = {model: own for table in tables for model, own in table.family("pareto_k").items()}
    return replace(
        first,
        models=models,
        values=values,
        columns=as_columns("attributes", attributes) | as_columns("offsets", offsets) | numbers,
        report=replace(
            report,
            attributes=list(attributes),
            notes=report.notes + notes,
        ),
    ).with_columns({**columns, **as_columns("pareto_k", k)})


def _aligned(
    table: Table, first: Table, keys: pl.Series, fields: list[str], trust_order: bool, remedy: str
) -> Table:
    own = row_keys(table, fields)
    if trust_order and own.equals(keys):
        return table
    for side, side_keys in ((first, keys), (table, own)):
        repeats = (~side_keys.is_first_distinct()).arg_true()
        if len(repeats):
            raise InvalidInputError(
                f"There is a duplicate of {describe_row(side, fields, repeats[0])} for "
                f"{_contents(side)}, so rows cannot be matched. Name a column that tells such "
                "rows apart in `observation_column`."
            )
    rows = positions_in(own, keys)
    if rows.has_nulls():
        raise _missing(first, table, fields, rows, remedy)
    if len(own) > len(keys):
        raise _missing(table, first, fields, positions_in(keys, own), remedy)
    return table.take_rows(rows.to_numpy())


def _missing(
    holder: Table, lacking: Table, fields: list[str], rows: pl.Series, remedy: str
) -> InvalidInputError:
    absent = rows.is_null().arg_true()
    more = f", and so are {len(absent) - 1} more" if len(absent) > 1 else ""
    return InvalidInputError(
        f"The {describe_row(holder, fields, absent[0])} is missing from {_contents(lacking)}"
        f"{more}. Every model needs a value for every row, unless `missing` is allow. {remedy}"
    )


def _contents(table: Table) -> str:
    files = listed([file.name for file in table.report.files])
    return f"model {listed(table.models)} in {files}" if table.models else files


def _require_same_length(tables: Sequence[Table], by_position: bool) -> None:
    if not by_position:
        raise InvalidInputError(
            "The files have no id column in common. Name one in `subject_column` or "
            "`observation_column`, or set `combine` to join to match rows by position."
        )
    for table in tables:
        if table.n_rows != tables[0].n_rows:
            raise InvalidInputError(
                f"Rows cannot be matched by position: {_contents(tables[0])} has "
                f"{tables[0].n_rows} and {_contents(table)} has {table.n_rows}."
            )


def _agreed_numbers(tables: Sequence[Table], field: str) -> Floats:
    holders = [table for table in tables if field in table.numbers]
    numbers = holders[0].numbers[field]
    for table in holders[1:]:
        if not (same := agree(table.numbers[field], numbers)).all():
            row = int(same.argmin())
            raise disagreement(field, holders[0].locate(row), table.locate(row))
    return numbers


def disagreement(role: str, one: str, other: str) -> InvalidInputError:
    return InvalidInputError(
        f"`{role}` differs between {one} and {other}, which are taken as the same row. Check that "
        "the ids mean the same in both."
    )


def agree(one: Any, other: Any) -> Mask:
    if isinstance(one, pl.Series):  # The outcomes are classes.
        return (level_keys(one) == level_keys(other)).to_numpy()
    with np.errstate(all="ignore"):
        return np.asarray(np.isclose(one, other, rtol=_SAME_NUMBER, atol=0))


def _common_attributes(tables: Sequence[Table]) -> tuple[dict[str, pl.Series], list[str]]:
    attributes: dict[str, pl.Series] = {}
    differing = {
        name
        for table in tables
        for name, labels in table.attributes.items()
        if not attributes.setdefault(name, labels).equals(labels)
    }
    return {name: attributes[name] for name in attributes if name not in differing}, sorted(
        differing
    )
