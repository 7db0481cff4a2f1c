"""Files of forecasts and outcomes. Columns are read as text, so that ids keep their spelling."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers import level_keys
from stackledger.schemas.column_names import refuse_other_columns
from stackledger.schemas.columns import PART_MARK
from stackledger.stacking.arrays import Floats

SUFFIXES = (".csv", ".parquet", ".arrow")


def read_table(path: Path) -> pl.DataFrame:
    try:
        if path.suffix in SUFFIXES[1:]:
            with path.open("rb") as file:
                table = (pl.read_parquet if path.suffix == ".parquet" else pl.read_ipc)(file)
        else:
            table = pl.read_csv(path.read_bytes(), infer_schema=False)
        if twice := [name for name in table.columns if name.endswith("_duplicated_0")]:
            raise InvalidInputError(f"{path} has two columns {twice[0].rsplit('_', 2)[0]!r}.")
        table = table.select(pl.all().cast(pl.String).str.strip_chars().replace("", None))
        # R writes its row names under an empty heading.
        return table.rename(str.strip).drop("", strict=False)
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInputError(
            f"{path} cannot be read as CSV, Parquet or Arrow: {cause.rstrip('.')}."
        ) from None


def column_of(table: pl.DataFrame, path: Path, *names: str) -> pl.Series:
    """The first of `names` that it has."""
    if (name := next((name for name in names if name in table.columns), None)) is None:
        raise InvalidInputError(
            f"{path} has no column {' or '.join(map(repr, names))}, but: "
            f"{', '.join(table.columns[:20])}."
        )
    return table[name]


def numbers(texts: pl.Series, path: Path) -> pl.Series:
    """Null where a cell is empty, or NA."""
    texts = texts.replace("NA", None)
    found = texts.cast(pl.Float64, strict=False)
    if len(wrong := texts.filter(found.is_null()).drop_nulls()):
        raise InvalidInputError(f"{path}: {wrong[0][:40]!r} in column {texts.name!r} is no number.")
    return found.fill_nan(None)


def split_ids(
    table: pl.DataFrame, path: Path, target: str, subject: str | None
) -> tuple[dict[str, pl.Series], pl.DataFrame]:
    ids = {"targets": column_of(table, path, target)}
    if subject or "subject" in table.columns:
        ids["subjects"] = column_of(table, path, subject or "subject")
    return ids, table.drop(column.name for column in ids.values())


def wide_cells(table: pl.DataFrame, path: Path, parts: Sequence[str]) -> tuple[list[str], Floats]:
    whole = (name for name in table.columns if PART_MARK not in name)
    refuse_other_columns(whole, f"Remove it from {path}, or rename it.")
    columns = {name: numbers(table[name], path).to_numpy() for name in table.columns}
    if not any(parts and PART_MARK in name for name in columns):
        return table.columns, np.array(list(columns.values())).T
    owners, _, own_parts = zip(*(name.rpartition(PART_MARK) for name in columns), strict=True)
    cells = dict(
        zip(
            zip(owners, level_keys(pl.Series(own_parts)), strict=True),
            columns.values(),
            strict=True,
        )
    )
    models, keys = list(dict.fromkeys(owners)), level_keys(pl.Series(parts)).to_list()
    if len(cells) < len(columns) or cells.keys() != {(m, key) for m in models for key in keys}:
        raise InvalidInputError(
            f"{path} needs one column MODEL:PART for each model and each of {', '.join(parts)}, "
            "and no others."
        )
    return models, np.array([[cells[model, key] for model in models] for key in keys]).T


def combined_table(ids: Iterable[pl.Series], values: list[Any], parts: Sequence[str]) -> str:
    cells = np.reshape(values, (len(values), -1)).T
    names = parts[-len(cells) :] or ["value"]
    return pl.DataFrame([*ids, *map(pl.Series, names, cells)]).write_csv(line_terminator="\r\n")
