"""The form in which ids are compared."""

import polars as pl

_WHOLE_NUMBER = r"^[+-]?[0-9]+(\.0*)?$"
# R writes the id 100000 as 1e+05. Without the plus sign, 1E5 is a name.
_R_EXPONENT = r"^[1-9](\.[0-9]+)?[eE]\+(0[0-9]|1[0-4])$"


def canonical_ids(ids: pl.Series) -> pl.Series:
    """Trimmed and in Unicode NFC, with `7`, `007` and `7.0` the same at any number of digits."""
    ids = ids.cast(pl.String)
    integers = ids.cast(pl.Int64, strict=False)
    if integers.null_count() == ids.null_count():
        return integers.cast(pl.String)
    ids = ids.str.strip_chars()
    if (ids.str.len_bytes() != ids.str.len_chars()).any():
        ids = ids.str.normalize("NFC")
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


def counts_rows(ids: pl.Series) -> bool:
    """Whether the ids just count 0..n-1 or 1..n, as pandas and R number rows."""
    numbers = ids.cast(pl.Float64, strict=False)
    return not numbers.has_nulls() and numbers[0] in (0, 1) and (numbers.diff() == 1).all()
