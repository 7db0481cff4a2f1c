"""Overlap by id. Model names play no part in it."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from stackledger.domain.overlap.agreement import FEWEST_TO_TELL, rows_agree
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.hashing import Keys, KeySet, shared_rows
from stackledger.domain.overlap.links import Indices, Links, Mask
from stackledger.readers import date_readings
from stackledger.schemas.common import IdColumn

Columns = tuple[IdColumn, ...]

# Any study may number its subjects 1, 2, 3 or 1001, 1002, 2001. Larger numbers are counts only if
# they lie close together.
_LARGEST_COUNT = 100_000
_WIDEST_SPACING = 100


class IdMatch(NamedTuple):
    were_compared: bool
    links: Links | None = None
    n_set_apart: int = 0
    """Rows with equal ids that are taken for other units."""


def match_ids(one: ComparedMatrix, other: ComparedMatrix) -> IdMatch:
    if not (columns := _unit_columns(one, other)):
        return IdMatch(were_compared=False)
    parts = list(_equal_ids(one, other, columns))
    shared = [
        links for *cohorts, links in parts if _are_shared(one, other, cohorts, links, len(parts))
    ]
    if parts and not shared and _are_row_numbers(one, other):
        return IdMatch(were_compared=False)  # Each numbers a table of its own.
    links = Links.joined(shared) if shared else None
    n_equal = Links.joined([part[-1] for part in parts]).n_rows if len(shared) < len(parts) else 0
    return IdMatch(True, links, max(n_equal - (links.n_rows if links else 0), 0))


def shared_subjects(one: ComparedMatrix, rows: Mask, other: ComparedMatrix) -> set[int] | None:
    """Their keys, among these rows of `one`, in cohorts that are not stated to differ."""
    if "subjects" not in _unit_columns(one, other):
        return None
    return {
        key
        for *cohorts, links in _equal_ids(one, other, ("subjects",))
        if None in cohorts or cohorts[0] == cohorts[1]
        for key in np.unique(_keys(one, ("subjects",))[0][links.rows[rows[links.rows]]]).tolist()
    }


def paired_rows_agree(
    one: ComparedMatrix, other: ComparedMatrix, links: Links, n_tests: int = 1
) -> bool:
    """Several rows of one unit are added up."""
    units, first = np.unique(links.units, return_index=True)
    rows, columns, strata = links.rows[first], _unit_columns(one, other), None
    # A trend along the ids is no agreement, and shows only in their order.
    order = np.argsort(one.numbers(columns[0])[rows] if columns else rows, kind="stable")
    if len(columns) > 1:
        strata = np.unique(_keys(one, columns[1:])[0][rows[order]], return_inverse=True)[1]

    def sums(matrix: ComparedMatrix, rows: Indices, numbers: Indices) -> np.ndarray:
        lines = matrix.row_summaries[rows].T
        return np.array([np.bincount(numbers, line)[units[order]] for line in lines]).T

    here, there = sums(one, links.rows, links.units), sums(other, *links.other_side)
    return rows_agree(here, there, strata=strata, n_tests=n_tests, by_id=bool(columns))


def _unit_columns(one: ComparedMatrix, other: ComparedMatrix) -> Columns:
    """The id columns that name a unit in both matrices."""
    shared = tuple(name for name in one.naming_columns if name in other.naming_columns)
    if "targets" in shared:
        return tuple(name for name in shared if name != "observations")
    # Later records of a known subject are a fair target only where both sides predict records.
    if "subjects" in shared and "subject" in (one.unit, other.unit):
        return ("subjects",)
    return shared


def _are_shared(
    one: ComparedMatrix,
    other: ComparedMatrix,
    cohorts: list[str | None],
    links: Links,
    n_tests: int,
) -> bool:
    if None not in cohorts:
        return (
            cohorts[0] == cohorts[1]
            or not _are_counts(one, links.rows, other)
            or paired_rows_agree(one, other, links, n_tests)
        )
    if not _are_row_numbers(one, other):
        return True
    # What is left of a table's row numbers names its rows, unless the rows show two tables.
    can_tell = (
        len(np.unique(links.units)) >= FEWEST_TO_TELL
        and one.is_prediction == other.is_prediction
        and one.has_levels
        and other.has_levels
    )
    return not can_tell or paired_rows_agree(one, other, links, n_tests)


def _are_row_numbers(one: ComparedMatrix, other: ComparedMatrix) -> bool:
    return _unit_columns(one, other) in ((one.row_number_column,), (other.row_number_column,))


def _are_counts(one: ComparedMatrix, rows: Indices, other: ComparedMatrix) -> bool:
    numbers = one.numbers(_unit_columns(one, other)[0])[rows]
    widest = _WIDEST_SPACING * max(one.n_rows, other.n_rows)
    return bool(numbers.max() < _LARGEST_COUNT or (len(rows) > 1 and np.ptp(numbers) <= widest))


def _equal_ids(
    one: ComparedMatrix, other: ComparedMatrix, columns: Columns
) -> Iterator[tuple[str | None, str | None, Links]]:
    """For each two cohorts, the rows with equal ids."""
    matches = [
        (keys, other_keys, *found)
        for (reading, keys), other_keys in product(
            enumerate(_keys(one, columns)), _keys(other, columns)
        )
        if (found := shared_rows(keys, _key_set(one, columns, reading), other_keys))
    ]
    if not matches:
        return
    keys, other_keys, rows, other_rows = max(matches, key=lambda match: len(match[2]))
    here, there = one.by_cohort(rows), other.by_cohort(other_rows)
    for cohort, other_cohort in product(here, there):
        # Two cohorts that stand side by side in both matrices are no slip of the pen.
        told_apart = cohort != other_cohort and cohort in there and other_cohort in here
        if not told_apart and (
            links := Links.of_equal(keys, here[cohort], other_keys, there[other_cohort])
        ):
            yield cohort, other_cohort, links


def _key_set(matrix: ComparedMatrix, columns: Columns, reading: int) -> KeySet:
    key = ("id set", columns, reading)
    return matrix.for_this_search(key, lambda: KeySet(_keys(matrix, columns)[reading]))


def _keys(matrix: ComparedMatrix, columns: Columns) -> tuple[Keys, ...]:
    """A key per row, as the ids are written and in each other way that their dates can be read."""

    def compute() -> tuple[Keys, ...]:
        readings = ([ids, *date_readings(ids)] for ids in map(matrix.ids.__getitem__, columns))
        return tuple(
            pl.DataFrame(dict(zip(columns, reading, strict=True))).hash_rows().to_numpy()
            for reading in product(*readings)
        )

    return matrix.cached(("ids", columns), compute)
