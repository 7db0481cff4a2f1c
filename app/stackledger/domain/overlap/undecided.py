"""Precise rows that two matrices both hold, where chance cannot be ruled out.

Models on a few rating factors give other people the very same numbers, and so does a leak. Only
ids can tell the two apart.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.links import Links
from stackledger.domain.overlap.repeats import Repeats
from stackledger.domain.overlap.rows import sides_of
from stackledger.domain.overlap.screen import rows_in_shared_cells, shared_columns
from stackledger.domain.overlap.side import FLOAT32, Side
from stackledger.domain.overlap.signature import anchors_of, points_of

# Of a row's slack. Arithmetic noise and 15 digits of text stay below it.
_NOISE = 2e-8
# Confident classifiers pile up at zero, where rows are equal for no reason but that.
_SMALLEST_ROW = 100
_WITNESSES = 64


def match_precise_rows(one: ComparedMatrix, other: ComparedMatrix) -> Links | None:
    names = shared_columns(one, other)
    if not names or not rows_in_shared_cells(one, other, tuple(anchors_of(names))):
        return None
    first, second = sides_of(one.signature, other.signature, [(name, name) for name in names])
    written = [side for side in (first, second) if side.signature.has_levels]
    if not all(side.is_precise for side in written):
        return None
    centred = len(written) < 2
    share = max([FLOAT32 if centred else _NOISE, *(side.rounding for side in written)])
    if not centred:
        first = _near_in_one_column(first, second, share)
        if not len(first.rows):
            return None

    kinds, other_kinds = Repeats.of(first.block), Repeats.of(second.block)
    here, there = first.only(kinds.first_rows), second.only(other_kinds.first_rows)
    points, other_points = (points_of(side.block, centred=centred) for side in (here, there))
    tolerance = share * here.slack
    gap, nearest = KDTree(other_points, balanced_tree=False, compact_nodes=False).query(
        points, p=np.inf, distance_upper_bound=2 * tolerance.max()
    )
    equal = np.flatnonzero(gap <= tolerance)
    partners = np.asarray(nearest)[equal]
    telling = np.abs(points[equal]).max(axis=1) > _SMALLEST_ROW * here.slack[equal]
    witnesses = here.only(equal[telling]), there.only(partners[telling])
    if not telling.any() or not all(map(_has_precise_row, witnesses)):
        return None
    links = Links(equal, partners, partners, partners).spread(kinds.kind_of_row)
    links = replace(links, rows=first.rows[links.rows])
    return links.flipped().spread(other_kinds.kind_of_row).flipped()


def _near_in_one_column(side: Side, other: Side, share: float) -> Side:
    """A sort turns most rows away, where a search in all columns would be slow."""
    column, others = (points_of(each.block[:, 0], centred=False) for each in (side, other))
    others, order = np.sort(others), np.argsort(column)
    lowest, highest = column[order] + np.outer([-share, share], side.slack[order])
    return side.only(
        np.sort(order[others.searchsorted(lowest) < others.searchsorted(highest, "right")])
    )


def _has_precise_row(side: Side) -> bool:
    sample = np.arange(0, len(side.rows), len(side.rows) // _WITNESSES + 1)
    return not side.signature.has_levels or bool(side.only(sample).are_precise.any())
