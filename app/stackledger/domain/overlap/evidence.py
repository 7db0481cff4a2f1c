"""Whether the equal rows of two matrices are the same units, or what honest splits hold anyway.

Equal rows count where one of three arguments rules out chance:

1. The matrices are equal as multisets of rows.
2. Of the rows that occur exactly twice, too many have one copy in each matrix.
3. A few rows agree far more closely than any other two rows do.
"""

import numpy as np
from scipy.special import bdtrc

from stackledger.domain.overlap.crowding import FEWEST_ROWS, has_excess_pairs
from stackledger.domain.overlap.links import Links
from stackledger.domain.overlap.pool import Pool
from stackledger.domain.overlap.precision import resolution
from stackledger.domain.overlap.side import Side
from stackledger.domain.overlap.signature import FLOOR, points_of, usual_slack
from stackledger.stacking.arrays import Floats

CHANCE = 1e-7
# An erased matrix's trace has seven digits, so one of its rows alone could seldom pass CHANCE.
_CHANCE_WITH_A_TRACE = 2e-5
# Shares of a row's slack: arithmetic noise alone, and all that rounding may do.
_EXACT, _ROUNDED = 1e-7, 1.0
# Most cells move far less than they may, which shows where rows are crowded.
_USUAL_ROUNDING = (0.2, 0.05, 0.01)
_MAX_WITNESSES = 64
# With so many chance pairs in a neighbourhood, a wider one tells no more.
_CHANCE_IS_KNOWN = 1000
# Two short hand-typed matrices easily differ by nothing but a constant in each row.
_MIN_SHIFTED_ROWS = 3


def find_links(
    first: Side, second: Side, centred: bool, chance: float, whole: bool
) -> Links | None:
    n_rows = len(first.rows)
    points = points_of(np.concatenate([first.block, second.block]), centred=centred)
    slack = np.concatenate([first.slack, second.slack])
    # Where the models differ by constants, centring makes all rows alike. With one row a side,
    # being alike is the evidence itself.
    if centred and len(points) > 2 and np.ptp(points, axis=0).max() <= 2 * usual_slack(slack):
        return None
    shifted = centred and first.signature.has_levels and second.signature.has_levels
    may_be_equal = (
        whole
        and n_rows == len(second.rows)
        and _sorted_alike(points[:n_rows], points[n_rows:], 2 * slack.max())
        and not (shifted and n_rows < _MIN_SHIFTED_ROWS)
    )
    is_large = len(points) >= FEWEST_ROWS
    if is_large and not (may_be_equal or has_excess_pairs(points, slack, n_rows, chance)):
        return None
    pool = Pool(points, slack, n_rows)
    for share in (_EXACT, _ROUNDED):
        if may_be_equal and (links := pool.links(share)) and _is_balanced(links, n_rows):
            return links
    for share in (_EXACT, _ROUNDED):
        if _too_many_straddle(pool, share, chance) or _too_close(
            pool, first, second, share, chance
        ):
            return pool.links(share)
    if any(_too_many_straddle(pool, share, chance) for share in _USUAL_ROUNDING):
        return pool.links(_ROUNDED)
    return None


def _sorted_alike(points: Floats, others: Floats, tolerance: float) -> bool:
    return bool(np.abs(np.sort(points, axis=0) - np.sort(others, axis=0)).max() <= tolerance)


def _is_balanced(links: Links, n_rows: int) -> bool:
    return len(links.rows) == n_rows and np.array_equal(
        np.sort(links.units), np.sort(links.other_units)
    )


def _too_many_straddle(pool: Pool, share: float, chance: float) -> bool:
    members, partners, _ = pool.pairs(share)
    in_second = pool.is_second[members].astype(np.intp) + pool.is_second[partners]
    in_first_only, straddling, in_second_only = np.bincount(in_second, minlength=3).tolist()
    if not straddling:
        return False
    a, b = pool.n_first, pool.n_second
    by_chance = 2 * a * b / ((a + b) * (a + b - 1))
    # Where the two matrices come from different populations, more pairs may straddle than
    # `by_chance` says, but never more than this in expectation (Cauchy-Schwarz).
    under_any_shift = 2 * np.sqrt((in_first_only + 1) * (in_second_only + 1))
    return bool(
        bdtrc(straddling - 1, len(members), by_chance) < chance
        and straddling > under_any_shift + 1.5 * np.sqrt(straddling)
    )


def _too_close(pool: Pool, first: Side, second: Side, share: float, chance: float) -> bool:
    """Of the pairs within R in d dimensions, chance puts a share (e / R)^d within e."""
    members, partners, gaps = pool.pairs(share)
    straddle = np.flatnonzero(pool.is_second[members] != pool.is_second[partners])
    if not len(straddle) or pool.has_twins:
        return False
    if not all(side.is_continuous(len(pool.points)) for side in (first, second)):
        return False
    if not (first.signature.has_levels and second.signature.has_levels):
        chance = max(chance, _CHANCE_WITH_A_TRACE)
    witnesses = straddle[np.argsort(gaps[straddle])[:_MAX_WITNESSES]]
    n_columns = first.block.shape[1]
    dimensions = 2 if n_columns > 1 and pool.fills_a_plane else 1

    # Two rows agree no more finely than they were written.
    agreement = gaps[witnesses]
    sources = np.sort(pool.source[[members[witnesses], partners[witnesses]]], axis=0)
    for side, rows in ((first, sources[0]), (second, sources[1] - pool.n_first)):
        if side.signature.has_levels:
            steps = np.sort(resolution(side.block[rows], is_log=side.signature.is_log), axis=1)
            agreement = np.maximum(agreement, steps[:, min(dimensions, n_columns - 1)])
    # Confident classifiers pile up near zero, so a row's neighbourhood is no larger than the row.
    size = np.abs(pool.points[members[witnesses]])
    extent = np.where(size < -FLOOR, size, 0.0).max(axis=1)

    radius = float(agreement.min())
    while (radius := 10 * radius) < 10 * extent.max():
        if (n_pairs := pool.count_pairs(radius)) is None:
            break
        with np.errstate(divide="ignore"):
            within = np.sort(agreement / np.minimum(radius, extent))
        within = within[within < 1] ** dimensions
        if (bdtrc(np.arange(len(within)), n_pairs, within) < chance).any():
            return True
        if n_pairs > len(straddle) + _CHANCE_IS_KNOWN:
            break
    return False
