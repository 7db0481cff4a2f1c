"""The levels of an attribute. Labels that people would read alike are one level."""

from collections.abc import Collection

import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers import canonical_ids, level_keys

# A column of numbers with so many levels, and so few rows in each, is a measurement.
_MANY_LEVELS, _FEW_ROWS = 10, 3


def spell_like(labels: pl.Series, levels: Collection[str] = ()) -> pl.Series:
    """Each level gets one text: that of `levels`, or else the first in sorted order."""
    texts = [*sorted(levels), *labels.unique().sort()]
    keys = level_keys(pl.Series(texts, dtype=pl.String)).to_list()
    chosen = dict(zip(reversed(keys), reversed(texts), strict=True))
    respelled = {
        text: chosen[key]
        for text, key in zip(texts, keys, strict=True)
        if text not in levels and text != chosen[key]
    }
    return labels.replace(respelled) if respelled else labels


def merged_spellings(labels: pl.Series) -> list[list[str]]:
    """The labels of each level that has several, unless they are one id, as 1 and 1.0 are."""
    distinct = labels.unique().sort()
    table = pl.DataFrame({"label": distinct, "id": canonical_ids(distinct)})
    levels = table.group_by(level_keys(distinct).alias("key"), maintain_order=True)
    merged = levels.agg("label", pl.col("id").n_unique()).filter(pl.col("id") > 1)
    return list(merged["label"].to_list())


def require_levels(name: str, labels: pl.Series) -> None:
    distinct = labels.unique()
    if len(distinct) < _MANY_LEVELS or len(labels) >= _FEW_ROWS * len(distinct):
        return
    numbers = level_keys(distinct).cast(pl.Float64, strict=False)
    if numbers.null_count() < len(distinct) / 10:
        raise InvalidInputError(
            f"by={name!r} is a column of numbers with nearly a level for each row, so new rows "
            "would seldom meet a level that was fitted. Cut it into a few bands, and upload those "
            "as an attribute."
        )
