"""Overlap by id."""

import unicodedata

import numpy as np
import polars as pl

from stackledger.matrices.codec import IdColumn
from stackledger.overlap.hashing import Keys, KeySet, shared_rows
from stackledger.overlap.links import Links
from stackledger.overlap.specimen import Specimen

Columns = tuple[IdColumn, ...]


def cohort_key(cohort: str | None) -> str | None:
    return None if cohort is None else unicodedata.normalize("NFC", cohort).casefold()


def comparable_ids(one: Specimen, other: Specimen) -> Columns:
    """The id columns that name a unit in both matrices; none if ids cannot be compared."""
    if one.cohort is not None and other.cohort is not None:
        if cohort_key(one.cohort) != cohort_key(other.cohort):
            return ()
    elif set(one.layout.models).isdisjoint(other.layout.models):
        return ()
    shared = tuple(name for name in one.layout.ids if name in other.layout.ids)
    # Later records of a known subject are a fair target only where both sides predict records.
    if "subjects" in shared and "subject" in (one.unit, other.unit):
        return ("subjects",)
    return shared


def match_ids(one: Specimen, other: Specimen) -> Links | None:
    if not (columns := comparable_ids(one, other)):
        return None
    keys, other_keys = _keys(one, columns), _keys(other, columns)
    found = shared_rows(keys, one.keep(("id set", columns), lambda: KeySet(keys)), other_keys)
    if found is None:
        return None
    rows, other_rows = found
    # Numbered by first appearance, which deflates well where both keep one order.
    distinct, first = np.unique(keys[rows], return_index=True)
    return Links(
        rows,
        first[np.searchsorted(distinct, keys[rows])],
        other_rows,
        first[np.searchsorted(distinct, other_keys[other_rows])],
    )


def count_shared_subjects(one: Specimen, other: Specimen) -> int | None:
    if "subjects" not in comparable_ids(one, other):
        return None
    subjects: Columns = ("subjects",)
    return len(np.intersect1d(_keys(one, subjects), _keys(other, subjects)))


def _keys(specimen: Specimen, columns: Columns) -> Keys:
    def compute() -> tuple[Keys]:
        return (
            pl.DataFrame({name: specimen.ids[name] for name in columns}).hash_rows().to_numpy(),
        )

    return specimen.remember(("ids", columns), compute)[0]
