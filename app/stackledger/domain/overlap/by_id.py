"""Overlap by id. Model names play no part in it."""

from collections.abc import Iterator
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
import polars as pl

from stackledger.domain.overlap.agreement import FEWEST_TO_TELL, rows_agree
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.hashing import Keys, KeySet, shared_rows
from stackledger.domain.overlap.links import Links
from stackledger.readers import date_readings, moments_of
from stackledger.schemas.columns import IdColumn
from stackledger.stacking.arrays import Indices, Mask

Columns = tuple[IdColumn, ...]

# Any study may number its subjects 1, 2, 3 or 1001, 1002, 2001. Larger numbers are counts only if
# they lie close together.
_LARGEST_COUNT = 100_000
_WIDEST_SPACING = 100
_NOT_OF_A_ROW = ("cohorts", "targets")
_SAMPLED_IDS, _MOST_PARTS = 200, 5


class IdMatch(NamedTuple):
    were_compared: bool
    links: Links | None = None
    n_set_apart: int = 0
    """Rows with equal ids that are taken for other units."""
    are_row_numbers: bool = False


def match_ids(one: ComparedMatrix, other: ComparedMatrix) -> IdMatch:
    if not (columns := _unit_columns(one, other)):
        return IdMatch(were_compared=False)
    parts = list(_equal_ids(one, other, columns))
    if (
        "targets" in columns
        and "observations" in one.named_ids
        and "observations" in other.named_ids
    ):
        # A row that has the same id is the same row, however its target is written.
        by_row = (c for c in one.named_ids if c in other.named_ids and c not in _NOT_OF_A_ROW)
        parts += _equal_ids(one, other, tuple(by_row))
    shared = [
        links for *cohorts, links in parts if _are_shared(one, other, cohorts, links, len(parts))
    ]
    are_row_numbers = _are_row_numbers(one, other)
    if not parts:
        could_match = _forms(one, columns) & _forms(other, columns)
        return IdMatch(bool(could_match), are_row_numbers=are_row_numbers)
    if not shared and are_row_numbers:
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
    # The parts of an id stand in the order of their columns' names, so other names may change it.
    names = [set((m.observation_column or "").casefold().split(", ")) for m in (one, other)]
    in_any_order = names[0] != names[1] and 1 < len(names[0]) == len(names[1]) <= _MOST_PARTS
    matches = [
        (keys, other_keys, *found)
        for (reading, keys), other_keys in product(
            enumerate(_keys(one, columns)), _keys(other, columns, len(names[0]) * in_any_order)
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


def _keys(matrix: ComparedMatrix, columns: Columns, n_parts: int = 0) -> tuple[Keys, ...]:
    """A key per row: as the ids are written, in each other way that their dates can be read, and
    with so many parts of an observation's id in each order."""

    def readings(column: IdColumn) -> list[pl.Series]:
        ids = matrix.ids[column]
        if column == "observations" and n_parts:
            parts = ids.str.split("/")
            orders = map(list, permutations(range(n_parts)))
            return [parts.list.gather(order, null_on_oob=True).list.join("/") for order in orders]
        return [ids, *date_readings(ids)]

    def compute() -> tuple[Keys, ...]:
        return tuple(
            pl.DataFrame(dict(zip(columns, reading, strict=True))).hash_rows().to_numpy()
            for reading in product(*map(readings, columns))
        )

    return matrix.cached(("ids", columns, n_parts), compute)


def _forms(matrix: ComparedMatrix, columns: Columns) -> frozenset[str]:
    """Whether the ids are numbers, dates or other text. Two kinds can never match."""

    def compute() -> tuple[frozenset[str]]:
        ids = matrix.ids[columns[0]].gather_every(matrix.n_rows // _SAMPLED_IDS + 1)
        numbers = ids.cast(pl.Float64, strict=False).is_not_null()
        dates = moments_of(ids).is_not_null() | bool(date_readings(ids))
        forms = {"numbers": numbers, "dates": dates, "text": ~(numbers | dates)}
        return (frozenset(form for form, rows in forms.items() if rows.any()),)

    return matrix.cached(("forms", columns[0]), compute)[0]
