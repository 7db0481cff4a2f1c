"""Finds rows of totals under a table, which would otherwise count as one more unit."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats

_is_summary = re.compile(
    r"(grand |column |sub)?(totals?|totale?|totaal|sum|summe|somme|suma|gesamt|all|overall"
    r"|mean|average|avg|mittelwert|moyenne)( \(.*\))?\s?:?",
    re.IGNORECASE,
).fullmatch
_MOST_ROWS = 3
_ROWS_TO_RULE_OUT_CHANCE = 5


def count_footer_rows(
    values: Floats,
    ids: Sequence[pl.Series],
    attributes: Sequence[pl.Series],
    locate: Callable[[int], str],
) -> int:
    """How many last rows are called totals or means, and are. Doubtful ones are refused."""
    n = end = len(values)
    while end > max(1, n - _MOST_ROWS) and any(
        _is_summary(labels[end - 1]) for labels in (*ids, *attributes)
    ):
        end -= 1
    for start in range(end, n):
        body = values[:start]
        if all(_is_sum(row, body) or _is_sum(row, body, start) for row in values[start:]):
            return n - start
    named = n > 1 and any(_is_summary(labels[-1]) for labels in ids)
    unnamed = any(labels[-1] == "" for labels in ids)
    # Ordinary ids clear a row; a word may be "total" in another language.
    could_be_word = values.shape[1] > 1 and not any(re.search(r"\d", labels[-1]) for labels in ids)
    suspect = unnamed or (n > _ROWS_TO_RULE_OUT_CHANCE and (not ids or could_be_word))
    if named or (suspect and _is_sum(values[-1], values[:-1])):
        raise InvalidInputError(
            f"The last row, {locate(n - 1)}, looks like a row of totals. Set `footer_rows` to 1 "
            "to leave it out, or to 0 to keep it."
        )
    return 0


def _is_sum(row: Floats, body: Floats, divisor: int = 1) -> bool:
    filled = np.flatnonzero(~np.isnan(row))
    if not (np.isfinite(row) & (row != 0)).any():
        return False
    with np.errstate(all="ignore"):
        # Totals are often shown rounded.
        return all(
            np.isclose(row[column], body[:, column].sum() / divisor, rtol=2e-3, atol=0)
            or any(row[column] == (body[:, column].sum() / divisor).round(d) != 0 for d in (1, 2))
            for column in filled
        )
