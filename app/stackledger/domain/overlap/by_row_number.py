"""Overlap where there are no ids to compare, and rows can be paired only by their numbers.

A row's number is its position, whether or not the file spelled it out. So a frame and the file
that it was written to get one verdict.
"""

import numpy as np

from stackledger.domain.overlap.agreement import rows_agree
from stackledger.domain.overlap.by_id import paired_rows_agree
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.links import Links
from stackledger.stacking.arrays import Floats

# Any two tables can be paired so. Beyond this many others, they share one chance of a false alarm.
_MATRICES_PER_CHANCE = 5


def match_row_numbers(
    one: ComparedMatrix, other: ComparedMatrix, n_others: int = 1
) -> Links | None:
    """`n_others` is the number of matrices that `one` is held against."""
    labels, other_labels = _whole_ids(one), _whole_ids(other)
    numberings = [
        *((ids, numbers) for ids in labels for numbers in (*other_labels, *_positions(other))),
        *((numbers, ids) for ids in other_labels for numbers in _positions(one)),
    ]
    n_tests = (1 + len(numberings)) * (1 + n_others // _MATRICES_PER_CHANCE)
    n_rows = min(one.n_rows, other.n_rows)
    if rows_agree(one.row_summaries[:n_rows], other.row_summaries[:n_rows], n_tests=n_tests):
        return Links.row_for_row(n_rows)
    for numbers, other_numbers in numberings:
        rows, other_rows = np.arange(one.n_rows), np.arange(other.n_rows)
        links = Links.of_equal(numbers, rows, other_numbers, other_rows)
        if links and paired_rows_agree(one, other, links, n_tests):
            return links
    return None


def _whole_ids(matrix: ComparedMatrix) -> list[Floats]:
    columns = [name for name in matrix.layout.ids if name in ("subjects", "observations")]
    return [ids for ids in map(matrix.numbers, columns) if not np.isnan(ids).any()]


def _positions(matrix: ComparedMatrix) -> tuple[Floats, Floats]:
    """As pandas counts, and as R does."""
    positions = np.arange(matrix.n_rows, dtype=np.float64)
    return positions, positions + 1
