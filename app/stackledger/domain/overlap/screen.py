"""A quick test of whether two matrices hold any rows that are equal within rounding.

Centred rows fall into grid cells far wider than any rounding, and only rows that share a cell are
compared. An exact copy always shares its cell. About one rounded row in 200 crosses a border,
which matters only where that row is the whole overlap.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.hashing import GRID_SHIFT, Keys, KeySet, hash_rows, shared_rows
from stackledger.domain.overlap.signature import points_of, usual_slack
from stackledger.stacking.arrays import Indices
from stackledger.stacking.cell_types.predictions import OUTCOME

_CELL_IN_SLACKS = 64
_ROWS_WORTH_REMEMBERING = 10_000


class _Anchors(NamedTuple):
    points: NDArray[np.float32]
    slack: NDArray[np.float32]


def shared_columns(one: ComparedMatrix, other: ComparedMatrix) -> list[str]:
    """Those of one name, if they are enough to compare rows by."""
    shared = sorted(one.names & other.names)
    needed = 1 if one.has_levels and other.has_levels else 2
    is_enough = len(shared) >= needed and shared != [OUTCOME]
    return shared if is_enough and one.is_prediction == other.is_prediction else []


def rows_in_shared_cells(
    one: ComparedMatrix, other: ComparedMatrix, names: tuple[str, ...]
) -> tuple[Indices, Indices] | None:
    keys, other_keys = cell_keys(one, other, names)
    return shared_rows(
        keys, one.for_this_search(("cell set", id(keys)), lambda: KeySet(keys)), other_keys
    )


def may_share_rows(one: ComparedMatrix, other: ComparedMatrix, names: tuple[str, ...]) -> bool:
    if (found := rows_in_shared_cells(one, other, names)) is None:
        return False
    here, there = _anchors(one, names), _anchors(other, names)
    rows, other_rows = _distinct(here, found[0]), _distinct(there, found[1])
    reach = float(here.slack[rows].max() + there.slack[other_rows].max())
    distance, nearest = KDTree(here.points[rows], balanced_tree=False).query(
        there.points[other_rows], p=np.inf, distance_upper_bound=reach
    )
    slack = here.slack[rows].take(nearest, mode="clip") + there.slack[other_rows]
    return bool((distance <= slack).any())


def cell_keys(
    one: ComparedMatrix, other: ComparedMatrix, names: tuple[str, ...]
) -> tuple[Keys, Keys]:
    """Each row's cell, on one grid for both matrices."""
    slack = max(_usual_slack(matrix, names) for matrix in (one, other))
    # A power of two, so that most pairs agree on the width and the keys can be remembered.
    width = 2.0 ** math.ceil(math.log2(_CELL_IN_SLACKS * slack))
    return _cells(one, names, width), _cells(other, names, width)


def _anchors(matrix: ComparedMatrix, names: tuple[str, ...]) -> _Anchors:
    def compute() -> _Anchors:
        block = matrix.signature.block(names)
        slack = matrix.signature.slack(block)
        return _Anchors(
            points_of(block, centred=len(names) > 1).astype(np.float32),
            slack.astype(np.float32),
        )

    # Rows of small matrices seldom share a cell by chance, and a project may hold thousands.
    hold = matrix.for_this_search if matrix.n_rows < _ROWS_WORTH_REMEMBERING else matrix.cached
    return hold(("anchors", names), compute)


def _usual_slack(matrix: ComparedMatrix, names: tuple[str, ...]) -> float:
    """Remembered by itself, so that the far larger anchors can leave the cache."""
    key = ("usual slack", names)
    return matrix.cached(key, lambda: (usual_slack(_anchors(matrix, names).slack),))[0]


def _cells(matrix: ComparedMatrix, names: tuple[str, ...], width: float) -> Keys:
    def compute() -> tuple[Keys]:
        with np.errstate(over="ignore"):
            scaled = _anchors(matrix, names).points * np.float32(1 / width)
        return (_hash(np.floor(scaled + GRID_SHIFT)),)

    return matrix.cached(("cells", names, width), compute)[0]


def _hash(points: NDArray[np.float32]) -> Keys:
    return hash_rows((column.view(np.uint32) for column in points.T), len(points))


def _distinct(anchors: _Anchors, rows: Indices) -> Indices:
    """A k-d tree is quadratic on repeated points."""
    return rows[np.unique(_hash(anchors.points[rows]), return_index=True)[1]]
