"""Decides how files go together: those of the same models are appended, and the rest joined."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.append import append_tables
from stackledger.readers.gaps import fill_gaps
from stackledger.readers.join import join_tables
from stackledger.readers.options import ReadLimits, ReadOptions
from stackledger.readers.rows import describe_row, row_keys, shared_id_fields
from stackledger.readers.table import Table
from stackledger.readers.wording import listed, quoted

_IF_FOLDS = "If the files are folds, give each its model's name in `model_names`."


def combine_tables(tables: Sequence[Table], options: ReadOptions, limits: ReadLimits) -> Table:
    if len(tables) == 1:
        return tables[0]
    groups = _group_by_models(tables)
    limits.check_models("The upload", sum(len(group[0].models) for group in groups))
    appends = len(groups) < len(tables)
    if options.combine == "append" and any(len(group) == 1 for group in groups):
        raise _different_models(groups[0][0], groups[1][0])
    if options.combine == "join" and len(groups) == 1:
        raise _different_models(tables[0], tables[1])
    if options.combine != "append":
        for group in groups:
            if (shared := first_shared_row(group)) is not None:
                raise InvalidInputError(
                    f"Files of the same models ({listed(group[0].models)}) both hold {shared}. "
                    "Send each row once; or, if they are different rows, set `combine` to append."
                )
    if options.combine != "append" and not options.model_names and min(map(len, groups)) > 1:
        _require_folds(groups[0])
    appended = [append_tables(group) for group in groups]
    if options.missing:
        appended = fill_gaps(appended)
    table = join_tables(appended, by_position=options.combine == "join", remedy=_IF_FOLDS)
    combine: Literal["join", "append", "append_and_join"] = (
        "append" if len(groups) == 1 else "append_and_join" if appends else "join"
    )
    files = [file for part in tables for file in part.report.files]
    return replace(table, report=replace(table.report, combine=combine, files=files))


def _require_folds(tables: Sequence[Table]) -> None:
    """A test set has the header of its stacking set, so only names such as fold1 and fold2 tell."""
    names = [table.report.files[0].name for table in tables]
    if len(set(names)) < len(names) or len({re.sub(r"\d+", "", name) for name in names}) > 1:
        raise InvalidInputError(
            f"The files {listed(names)} have the same models. If they are folds of one matrix, set "
            "`combine` to append. A stacking set and a test set need an upload each.",
            option="combine",
        )


def first_shared_row(tables: Sequence[Table]) -> str | None:
    """Words for the first id that is in two of the tables."""
    fields = shared_id_fields(tables)
    if not fields or len(tables) == 1:
        return None
    keys = [row_keys(table, fields) for table in tables]
    distinct = pl.concat([own.unique(maintain_order=True) for own in keys])
    shared = distinct.filter(distinct.is_duplicated())
    for table, own in zip(tables, keys, strict=True):
        if len(shared) and (row := own.index_of(shared[0])) is not None:
            return describe_row(table, fields, row)
    return None


def _group_by_models(tables: Sequence[Table]) -> list[list[Table]]:
    groups: dict[frozenset[str], list[Table]] = {}
    holders: dict[str, Table] = {}
    for table in tables:
        models = frozenset(table.models)
        if models not in groups:
            for model in table.models:
                if holders.setdefault(model, table) is not table:
                    raise _different_models(holders[model], table)
        groups.setdefault(models, []).append(table)
    return list(groups.values())


def _different_models(one: Table, other: Table) -> InvalidInputError:
    both = [model for model in one.models if model in other.models]
    either = sorted(set(one.models) ^ set(other.models))
    facts = [f"both have {quoted(model)}" for model in both[:1]]
    facts += [f"only one has {quoted(model)}" for model in either[:1]]
    return InvalidInputError(
        f"Of {one.report.files[0].name} and {other.report.files[0].name}, "
        f"{' and '.join(facts) or 'neither has a model'}. Files are appended when they have the "
        "same models, and joined when they have none in common; check `combine`."
    )
