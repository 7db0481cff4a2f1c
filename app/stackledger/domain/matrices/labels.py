"""Ids and attributes: their one spelling, and the groups of rows that they make."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
import polars as pl

from stackledger.domain.matrices.levels import spell_like
from stackledger.readers import canonical_ids, without_case
from stackledger.schemas.columns import IdColumn
from stackledger.schemas.common import Unit
from stackledger.stacking import Dataset, Labels

Ids = Mapping[IdColumn, pl.Series]


def ready_to_fit(
    matrix: Dataset, unit: Unit, by: str | None = None, levels: Collection[str] = ()
) -> Dataset:
    """On the working scale, with its `clusters`, and with `groups` by an attribute if one is named.

    `levels` are those of a fit that has been made, whose spelling the groups then take.
    """
    groups = None if by is None else labels_of(spell_like(matrix.attributes[by], levels))
    grouped = matrix.with_columns({"clusters": clusters_of(matrix.ids, unit), "groups": groups})
    return replace(grouped, row_noun="subject" if unit == "subject" else "row").on_working_scale()


def clusters_of(ids: Ids, unit: Unit) -> Labels | None:
    """Each row's subject, where a subject may have several rows."""
    if "subjects" not in ids or (unit == "subject" and not ids.keys() & {"origins", "targets"}):
        return None
    return subject_labels(spell_ids({c: ids[c] for c in ids if c in ("subjects", "cohorts")}))


def spell_ids(ids: Ids) -> Ids:
    return {
        name: without_case(column) if name == "cohorts" else canonical_ids(column)
        for name, column in ids.items()
    }


@lru_cache
def cohort_key(cohort: str | None) -> str | None:
    return None if cohort is None else str(without_case(pl.Series([cohort]))[0])


def subject_labels(spelled: Ids) -> Labels:
    """Subject 1 of one cohort is not subject 1 of another."""
    subjects = spelled["subjects"]
    return labels_of(spelled["cohorts"] + "/" + subjects if "cohorts" in spelled else subjects)


def labels_of(column: pl.Series) -> Labels:
    """Codes follow the sorted names, so they do not depend on the order of rows."""
    names = column.unique().sort()
    codes = column.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)
    return Labels(codes, names)
