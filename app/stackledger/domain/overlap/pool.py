"""The rows of two matrices in one space, and who lies near whom."""

from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from stackledger.domain.overlap.links import Links
from stackledger.domain.overlap.repeats import Repeats
from stackledger.stacking.arrays import Floats, Indices, Mask

# Three copies of a row already show that it is not one of a pair, and a k-d tree is quadratic on
# repeated points.
_COPIES_KEPT = 3
_SAMPLE, _LARGE_SAMPLE = 300, 30_000
_CROWD = 8
_ENOUGH_PROBES = 10
# Among close rows, the nearest need not be the true partner.
_LINKS_PER_ROW = 3


class Pool:
    """Distances are the largest difference in any column."""

    def __init__(self, points: Floats, slack: Floats, n_first: int) -> None:
        """The first `n_first` points come from the first matrix, the rest from the second."""
        self.n_first, self.n_second = n_first, len(points) - n_first
        kinds = Repeats.of(np.column_stack([points, np.arange(len(points)) >= n_first]))
        self._kind_of_row = kinds.kind_of_row
        self._kind = np.repeat(np.arange(len(kinds.counts)), kinds.counts.clip(max=_COPIES_KEPT))
        self.source: Indices = kinds.first_rows[self._kind]
        """For each member of the pool, its position among the given points."""
        self.points = points[self.source]
        self.slack = slack[self.source]
        self.is_second: Mask = self.source >= n_first
        self._tree = _tree(self.points)
        # A few rows of huge values must not widen the search for all the others.
        self._reach = float(2 * min(self.slack.max(), 100 * np.median(self.slack)))
        self._gap, self._neighbour = self._neighbours()

    def _neighbours(self) -> tuple[Floats, Indices]:
        """The two nearest others of each member."""
        found = self._tree.query(self.points, k=3, p=np.inf, distance_upper_bound=self._reach)
        gap, neighbour = map(np.asarray, found)
        # Among equal points, a member need not come first in its own list.
        itself = neighbour[:, 1] == np.arange(len(neighbour))
        return gap[:, 1:], np.where(itself, neighbour[:, 0], neighbour[:, 1])

    def _tolerance(self, members: Indices, others: Indices, share: float) -> Floats:
        return share * (self.slack[members] + self.slack.take(others, mode="clip"))

    def pairs(self, share: float) -> tuple[Indices, Indices, Floats]:
        """Rows that occur exactly twice within `share` of their slack: both, and their gap."""
        members = np.arange(len(self.points))
        tolerance = self._tolerance(members, self._neighbour, share)
        twice = (self._gap[:, 0] <= tolerance) & (self._gap[:, 1] > tolerance)
        members = members[twice & (members < self._neighbour)]
        partners = self._neighbour[members]
        mutual = twice[partners] & (self._neighbour[partners] == members)
        return members[mutual], partners[mutual], self._gap[members[mutual], 0]

    @property
    def has_twins(self) -> bool:
        """Whether either matrix repeats a row of its own."""
        return bool((np.diff(self._kind) == 0).any())

    def count_pairs(self, radius: float) -> int | None:
        """The pairs within `radius`; None where that is no longer a small neighbourhood."""
        if radius < self._reach:
            return self._pairs_of(self.points[self._gap[:, 0] <= radius], radius)
        probes = self.points[:: len(self.points) // _SAMPLE + 1]
        gap = self._tree.query(probes, k=[_CROWD], p=np.inf, distance_upper_bound=radius)[0]
        if np.isfinite(gap).mean() > 0.25:
            return None
        return self._pairs_of(self.points, radius)

    def _pairs_of(self, members: Floats, radius: float) -> int:
        """From a sample, where that holds enough pairs. `count_neighbors` would be quadratic."""
        for step in (len(members) // _SAMPLE + 1, len(members) // _LARGE_SAMPLE + 1):
            probes = members[::step]
            with_itself = self._tree.query_ball_point(probes, radius, p=np.inf, return_length=True)
            ends = int(np.sum(with_itself)) - len(probes)
            if step == 1 or ends >= _ENOUGH_PROBES:
                break
        # A sample that happens to hold few pairs must not make a chance match look surprising.
        return -(-(ends if step == 1 else (ends + 3) * step) // 2)

    @cached_property
    def fills_a_plane(self) -> bool:
        """False where rows lie along a curve, as scores of one outcome under fixed models do.

        In d dimensions, the log ratio of a point's second to first neighbour has mean 1/d.
        """
        larger = self.points[self.is_second == (self.n_second > self.n_first)][:_SAMPLE]
        if len(larger) < 8:
            return False
        gap = np.asarray(_tree(larger).query(larger, k=3)[0])
        return bool(gap[:, 1].min() > 0 and np.log(gap[:, 2] / gap[:, 1]).mean() < 0.55)

    def links(self, share: float) -> Links | None:
        """Every row that has a row of the other matrix within `share` of their slack."""
        distinct = np.flatnonzero(np.diff(self._kind, prepend=-1))
        sides = distinct[~self.is_second[distinct]], distinct[self.is_second[distinct]]
        starts, ends = [], []
        for members, others in (sides, sides[::-1]):
            gap, nearest = _tree(self.points[others]).query(
                self.points[members],
                k=_LINKS_PER_ROW,
                p=np.inf,
                distance_upper_bound=2 * share * self.slack.max(),
            )
            nearest = others.take(nearest, mode="clip")
            row, rank = np.nonzero(gap <= self._tolerance(members[:, None], nearest, share))
            starts.append(self._kind[members[row]])
            ends.append(self._kind[nearest[row, rank]])
        start, end = np.concatenate(starts), np.concatenate(ends)
        if not len(start):
            return None
        graph = coo_array((np.ones(len(start)), (start, end)), shape=(len(distinct),) * 2)
        unit = connected_components(graph, directed=False)[1].astype(np.intp)
        unit[np.bincount(unit)[unit] == 1] = -1
        here, there = np.split(unit[self._kind_of_row], [self.n_first])
        rows, other_rows = np.flatnonzero(here >= 0), np.flatnonzero(there >= 0)
        return Links(rows, here[rows], other_rows, there[other_rows])


def _tree(points: Floats) -> "KDTree[None, None]":
    return KDTree(points, balanced_tree=False, compact_nodes=False)
