"""The one spelling in which ids, group labels and times are compared."""

import re
from functools import reduce

import polars as pl

_WHOLE_NUMBER = r"^[+-]?[0-9]+(\.0*)?$"
# R writes the id 100000 as 1e+05. Without the plus sign, 1E5 is a name.
_R_EXPONENT = r"^[1-9](\.[0-9]+)?[eE]\+(0[0-9]|1[0-4])$"
_PLAIN_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$"
_MOMENT = (
    r"^(?<date>[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2})"
    r"(?:[T ](?<minute>[0-9]{1,2}:[0-9]{2})(?<second>:[0-9]{2}(?:\.[0-9]+)?)?"
    r" ?(?:Z|UTC|(?<zone>[+-][0-9]{2}(?::?[0-9]{2})?))?)?$"
)
_YEAR_LAST = re.compile(r"[0-9]{1,2}([./-])[0-9]{1,2}\1([0-9]{4}|[0-9]{2})")
_PART_MARK = "/"
_DECIMAL = r"^[+-]?[0-9]*(\.[0-9]+|,[0-9]{1,2})$"  # 1,000 may be a thousand.


def canonical_ids(ids: pl.Series) -> pl.Series:
    """Trimmed and in Unicode NFC. `7`, `007` and `7.0` are one id, and so is a date or a time
    however a program wrote it, as long as the year comes first."""
    ids = ids.cast(pl.String)
    integers = ids.cast(pl.Int64, strict=False)
    if integers.null_count() == ids.null_count():
        return integers.cast(pl.String)
    ids = ids.str.strip_chars()
    if (ids.str.len_bytes() != ids.str.len_chars()).any():
        ids = ids.str.normalize("NFC")
    return _spell_moments(_spell_numbers(ids))


def without_case(labels: pl.Series) -> pl.Series:
    """Upper case first, so that ß and ss are one."""
    return canonical_ids(labels).str.to_uppercase().str.to_lowercase()


def level_keys(labels: pl.Series) -> pl.Series:
    """As ids are spelled, and also without regard to case, spacing, or how a decimal is written."""
    keys = without_case(labels).str.replace_all(r"\s+", " ")
    numbers = keys.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return canonical_ids(numbers).zip_with(keys.str.contains(_DECIMAL), keys)


def composite_ids(parts: dict[str, pl.Series]) -> pl.Series:
    """One id from several named columns, whatever order they are given in."""
    columns = [canonical_ids(parts[name]) for name in sorted(parts, key=str.casefold)]
    return reduce(lambda joined, column: joined + _PART_MARK + column, columns)


def moments_of(texts: pl.Series) -> pl.Series:
    """In UTC, which a time without a zone is taken for. Null for what is no date or time."""
    parts = texts.str.extract_groups(_MOMENT).struct.unnest()
    written = parts.select(
        pl.format(
            "{} {}{}{}",
            pl.col("date").str.replace_all("/", "-", literal=True),
            pl.col("minute").fill_null("00:00"),
            pl.col("second").fill_null(":00"),
            pl.col("zone").fill_null("+00"),
        )
    ).to_series()
    return written.str.to_datetime("%Y-%m-%d %H:%M:%S%.f%#z", time_unit="us", strict=False)


def date_readings(ids: pl.Series) -> list[pl.Series]:
    """What ids such as 1/5/2026 may mean, day first or month first. Spreadsheets save them so."""
    if not (match := _YEAR_LAST.fullmatch(ids[0])):
        return []
    year = "%Y" if len(match[2]) == 4 else "%y"
    formats = (match[1].join([*order, year]) for order in (("%d", "%m"), ("%m", "%d")))
    readings = (ids.str.to_date(written, strict=False) for written in formats)
    return [dates.cast(pl.String) for dates in readings if not dates.has_nulls()]


def counts_rows(ids: pl.Series) -> bool:
    """Whether the ids are all of 0..k or 1..k, as pandas and R number rows, in any order."""
    numbers = ids.cast(pl.Float64, strict=False).unique().sort()
    return not numbers.has_nulls() and numbers[0] in (0, 1) and (numbers.diff() == 1).all()


def _spell_numbers(ids: pl.Series) -> pl.Series:
    whole = ids.str.contains(_WHOLE_NUMBER)
    if whole.any():
        digits = ids.str.strip_chars_start("+-0")
        digits = digits.zip_with(
            ~digits.str.contains(".", literal=True),
            digits.str.strip_chars_end("0").str.strip_suffix("."),
        )
        signed = ("-" + digits).zip_with(ids.str.starts_with("-"), digits)
        ids = signed.replace(["", "-"], "0").zip_with(whole, ids).alias(ids.name)
    exponent = ids.str.contains(_R_EXPONENT)
    if exponent.any():
        written_out = ids.cast(pl.Float64, strict=False).cast(pl.String)
        exponent &= written_out.str.ends_with(".0")
        ids = written_out.str.strip_suffix(".0").zip_with(exponent, ids)
    return ids


def _spell_moments(ids: pl.Series) -> pl.Series:
    """As 2026-01-05 at midnight, and else as 2026-01-05T08:30:00, also as a part of an id."""
    dated = ids.filter(ids.str.contains(r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]"))
    written = dated.filter(~dated.str.contains(_PLAIN_DATE)).unique()
    if written.is_empty():
        return ids
    spelled = _spell_whole_moments(written)
    if spelled.str.contains(_PART_MARK, literal=True).any():
        parts = spelled.str.split(_PART_MARK)
        distinct = parts.explode().unique()
        respelled = pl.element().replace(distinct, _spell_whole_moments(distinct))
        spelled = parts.list.eval(respelled).list.join(_PART_MARK)
    return ids.replace(written, spelled)


def _spell_whole_moments(texts: pl.Series) -> pl.Series:
    spelled = moments_of(texts).dt.to_string("%Y-%m-%dT%H:%M:%S%.f").str.strip_suffix("T00:00:00")
    return spelled.fill_null(texts)
