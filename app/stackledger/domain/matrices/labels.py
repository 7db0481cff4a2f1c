"""Ids and attributes: their one spelling, and the groups of rows that they make."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import polars as pl

from stackledger.readers import canonical_ids, without_case
from stackledger.schemas.columns import IdColumn
from stackledger.schemas.common import Unit
from stackledger.stacking import Labels

Ids = Mapping[IdColumn, pl.Series]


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
