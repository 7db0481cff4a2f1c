"""A quick "no" for large matrices whose rows lie so thickly that some are bound to coincide.

Two models, or fixed models of one outcome, put all rows on a line or a plane, where finding every
row's neighbours is slow. Counting the grid cells that hold exactly two rows costs a sort, and shows
whether there are more close pairs across the matrices than within them. This is far more easily
satisfied than the evidence that it stands before.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, pdtrc

from stackledger.domain.overlap.hashing import GRID_SHIFT, hash_rows
from stackledger.domain.overlap.signature import FLOOR, usual_slack
from stackledger.stacking.arrays import Floats

FEWEST_ROWS = 2000
_SUSPICIOUS = 1e-3
_DIMENSIONS = 3
# Cell widths, in slacks. Each comes with a wider cell, and how much that multiplies the
# pairs that chance makes: on a plane for rounded copies, and on a line for exact ones.
_CELLS = [*((width, 16 * width, 256) for width in (16, 4, 1, 1 / 4, 1 / 16)), (1e-6, 1e-3, 1000)]


class _Pairs(NamedTuple):
    across: int
    within: int


def has_excess_pairs(points: Floats, slack: Floats, n_first: int, chance: float) -> bool:
    """The first `n_first` points come from one matrix, the rest from the other."""
    equal = _count_pairs(points.T + 0.0, n_first)
    if equal.across and not equal.within:
        return True
    lines = _few_columns(points) / usual_slack(slack)
    counted: dict[float, _Pairs] = {}

    def pairs(width: float) -> _Pairs:
        if width not in counted:
            counted[width] = _count_pairs(np.floor(lines / width + GRID_SHIFT), n_first)
        return counted[width]

    a, b = n_first, len(points) - n_first
    share_across = 2 * a * b / ((a + b) * (a + b - 1))
    for width, wider, growth in _CELLS:
        across, within = pairs(width)
        if not across:
            continue
        tail = bdtrc(across - 1, across + within, share_across)
        if not within:
            # With none to compare with, the rate of chance comes from the wider cells.
            expected = pairs(wider).within / growth * share_across / (1 - share_across)
            tail = min(tail, pdtrc(across - 1, expected))
        if tail < max(chance, _SUSPICIOUS):
            return True
    return False


def _few_columns(points: Floats) -> Floats:
    """One line per dimension. Fixed random mixtures of the columns keep distinct rows apart."""
    lines = np.where(points > FLOOR, points, 0.0).T
    if len(lines) <= _DIMENSIONS:
        return lines
    mixtures = np.random.default_rng(0).normal(size=(_DIMENSIONS, len(lines)))
    return np.asarray(np.einsum("dc,cr->dr", mixtures / np.sqrt(len(lines)), lines))


def _count_pairs(cells: Floats, n_first: int) -> _Pairs:
    keys = hash_rows((line.view(np.uint64) for line in cells), cells.shape[1])
    one = np.uint64(1)
    keys &= ~one  # The last bit tells the matrix.
    keys[n_first:] |= one
    keys.sort()
    steps = keys[1:] ^ keys[:-1]
    together = np.concatenate([[False], steps <= one, [False]])
    pairs = steps[together[1:-1] & ~together[:-2] & ~together[2:]]
    across = int(np.count_nonzero(pairs))
    return _Pairs(across, len(pairs) - across)
