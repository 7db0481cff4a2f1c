"""Attributes that name a matrix's units although nobody said so. The guard must still see them.

They stay attributes, so they change no digest, and go with the others when values are erased.
"""

from collections.abc import Callable, Collection, Mapping

import polars as pl

from stackledger.domain.matrices.labels import Ids
from stackledger.domain.matrices.times import look_like_dates, spell_times
from stackledger.readers import canonical_ids
from stackledger.schemas.columns import IdColumn
from stackledger.schemas.common import Unit, id_column_of

Inferred = dict[IdColumn, str]
"""For an id column, the attribute that stands in for it."""

# In fewer rows, the labels of groups may well all differ.
_FEWEST_NAMED_ROWS = 10
TIME_NAMES: dict[IdColumn, tuple[str, ...]] = {
    "origins": ("origin", "origins", "origin_date", "reference_date", "forecast_date"),
    "targets": ("target", "targets", "target_date", "target_end_date"),
}


def infer_ids(
    attributes: Mapping[str, pl.Series],
    undeclared: Collection[str],
    named_ids: Collection[IdColumn],
    unit: Unit,
) -> Inferred:
    """Only an `undeclared` attribute can be taken for ids, such as a named pandas index."""
    inferred: Inferred = {}
    for name, labels in attributes.items():
        folded = name.casefold().replace(" ", "_")
        if time := next((column for column in TIME_NAMES if folded in TIME_NAMES[column]), None):
            if time not in named_ids and look_like_dates(labels):
                inferred.setdefault(time, name)
        elif name in undeclared and not named_ids and _name_every_row(labels):
            inferred.setdefault(id_column_of(unit), name)
    if "origins" not in (*inferred, *named_ids):
        inferred.pop("targets", None)  # By itself, it may be any kind of deadline.
    return inferred


def inferred_columns(
    attributes: Mapping[str, pl.Series], inferred: Inferred, locate: Callable[[int], str]
) -> Ids:
    return {
        column: spell_times(column, attributes[name], locate)
        if column in TIME_NAMES
        else attributes[name]
        for column, name in inferred.items()
    }


def _name_every_row(labels: pl.Series) -> bool:
    is_long = len(labels) >= _FEWEST_NAMED_ROWS
    return is_long and (labels != "").all() and canonical_ids(labels).is_unique().all()
