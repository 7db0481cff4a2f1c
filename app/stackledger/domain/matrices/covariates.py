"""Attributes are stored as text. A covariate is numbers if its cells are, and else labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from stackledger.domain.matrices.labels import labels_of
from stackledger.domain.matrices.levels import spell_like
from stackledger.errors import InvalidInputError
from stackledger.readers import moments_of
from stackledger.readers.notation import MISSING
from stackledger.stacking import Dataset
from stackledger.stacking.dataset import as_columns

# So many distinct numbers beside a few words are a measurement with some cells mistyped.
_MANY_NUMBERS, _MOSTLY = 10, 0.8
_DECIMAL_COMMA = r",([0-9]{1,2}|[0-9]{4,})$|^[+-]?0,"


def with_covariates(
    data: Dataset, names: Sequence[str], known: Mapping[str, Sequence[str]] | None = None
) -> Dataset:
    """`known` has the levels of a fit that has been made. It takes the other names for numbers."""
    columns: dict[str, Any] = {}
    for name in names:
        cells = data.attributes[name]
        if known is not None and name in known:
            columns[name] = labels_of(spell_like(cells, known[name]))
            continue
        is_missing = cells.str.to_lowercase().is_in(MISSING)
        numbers = _numbers(cells.clone().scatter(is_missing.arg_true(), None))
        n_words, n_numbers = (
            cells.filter(numbers.is_null() & ~is_missing).n_unique(),
            numbers.n_unique(),
        )
        if not n_words:
            columns[name] = numbers.to_numpy()
        elif known is None and n_numbers < max(_MANY_NUMBERS, _MOSTLY * (n_numbers + n_words)):
            columns[name] = labels_of(spell_like(cells))
        else:
            raise InvalidInputError(
                f"The covariate {name!r} is numeric, but some of its cells are not plain numbers. "
                "Correct them, or leave them empty."
            )
    return data.with_columns(as_columns("attributes", columns))


def _numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell is no number. A date counts in days."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    if cells.str.contains(_DECIMAL_COMMA).any() and not cells.str.contains(".", literal=True).any():
        return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    days = moments_of(cells).dt.epoch("s") / 86_400
    return days if days.null_count() < numbers.null_count() else numbers
