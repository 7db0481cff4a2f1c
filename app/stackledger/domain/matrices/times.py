"""When a forecast was made, and for when: dates and times, or numbers such as weeks."""

from collections.abc import Callable

import numpy as np
import polars as pl

from stackledger.domain.matrices.labels import Ids
from stackledger.errors import InvalidInputError
from stackledger.readers import canonical_ids, date_readings, moments_of
from stackledger.stacking.arrays import Floats

_MONTH = r"^([0-9]{4}-[0-9]{2})$"


def spell_times(field: str, texts: pl.Series, locate: Callable[[int], str]) -> pl.Series:
    """Times as they are stored: all numbers, or all dates and times, each in one spelling."""
    numbers = _numbers(texts)
    if is_number(texts[0]):
        spelled = numbers.cast(pl.String)
        is_wrong = ~numbers.is_finite().fill_null(False)
    else:
        # Day first or month first, where only one of them makes dates of them all.
        first, *others = date_readings(texts) or [texts]
        is_clear = all(first.equals(other) for other in others)
        spelled = first.str.replace(_MONTH, "${1}-01") if is_clear else texts
        distinct = spelled.unique()
        is_wrong = spelled.is_in(distinct.filter(moments_of(distinct).is_null()).implode())
    if is_wrong.any():
        row = is_wrong.arg_true()[0]
        raise InvalidInputError(
            f"{locate(row)}: {texts[row][:40]!r} cannot be one of the {field}. Write them all "
            "with the year first, as 2026-01-05 or 2026-01-05 08:30, or all as numbers.",
            row=row + 1,
        )
    return canonical_ids(spelled)


def look_like_dates(texts: pl.Series) -> bool:
    return bool(date_readings(texts)) or not moments_of(texts.unique()).has_nulls()


def is_number(time: str) -> bool:
    return _numbers(pl.Series([time]))[0] is not None


def in_order(times: pl.Series) -> Floats:
    """Numbers that sort as stored times of one kind do."""
    if is_number(times[0]):
        return np.asarray(_numbers(times))
    distinct = times.unique()
    return np.asarray(times.replace_strict(distinct, moments_of(distinct).cast(pl.Float64)))


def latest_time(ids: Ids) -> str | None:
    """The last target, or else the last origin."""
    times = ids.get("targets", ids.get("origins"))
    return None if times is None else str(times[int(in_order(times).argmax())])


def _numbers(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.Float64, strict=False)
