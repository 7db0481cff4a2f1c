"""Whether the equal rows of two matrices are the same units, or what honest splits hold anyway.

Equal rows count where one of three arguments rules out chance:

1. The matrices are equal as multisets of rows.
2. Of the rows that occur exactly twice, too many have one copy in each matrix.
3. A few rows agree far more closely than any other two rows do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from stackledger.matrices.overlap.crowding import FEWEST_ROWS, has_excess_pairs
from stackledger.matrices.overlap.links import Indices, Links
from stackledger.matrices.overlap.pool import Pool
from stackledger.matrices.overlap.precision import resolution
from stackledger.matrices.overlap.repeats import Repeats, too_many_shared
from stackledger.matrices.overlap.sheet import FLOOR, Sheet, points_of, usual_slack
from stackledger.matrices.scales import Floats

CHANCE = 1e-7
# Once an overlap is certain, missing a further unit is the worse mistake.
_CHANCE_OF_MORE = 1e-2
# Shares of a row's slack: arithmetic noise alone, and all that rounding may do.
_EXACT, _ROUNDED = 1e-7, 1.0
# Most cells move far less than they may, which shows where rows are crowded.
_USUAL_ROUNDING = (0.2, 0.05, 0.01)
_MAX_COLUMNS = 12
_SAMPLE = 2000
_MAX_WITNESSES = 64
_FEW_ROWS = 200
# With so many chance pairs in a neighbourhood, a wider one tells no more.
_CHANCE_IS_KNOWN = 1000
# Two short hand-typed matrices easily differ by nothing but a constant in each row.
_MIN_SHIFTED_ROWS = 3


@dataclass(frozen=True)
class _Side:
    sheet: Sheet
    block: Floats
    slack: Floats
    rows: Indices

    @classmethod
    def of(cls, sheet: Sheet, names: list[str]) -> "_Side":
        block = sheet.block(names)
        return cls(sheet, block, sheet.slack(block), np.arange(len(block)))

    def only(self, positions: Indices) -> "_Side":
        """Those rows, numbered afresh."""
        rows = np.arange(len(positions))
        return _Side(self.sheet, self.block[positions], self.slack[positions], rows)

    def without(self, positions: Indices) -> "_Side":
        kept = np.delete(np.arange(len(self.rows)), positions)
        return _Side(self.sheet, self.block[kept], self.slack[kept], self.rows[kept])


def match_rows(
    one: Sheet, other: Sheet, columns: list[tuple[str, str]], *, whole: bool
) -> Links | None:
    """`columns` pairs the names to compare. `whole` says that they stand for the whole matrices."""
    if len(columns) > _MAX_COLUMNS:
        variety = _variety(one.block([name for name, _ in columns], slice(_SAMPLE)))
        columns = [columns[i] for i in np.argsort(-variety, kind="stable")[:_MAX_COLUMNS]]
    first = _Side.of(one, [name for name, _ in columns])
    second = _Side.of(other, [name for _, name in columns])
    return _match_sides(first, second, whole) or _match_distinct_rows(first, second)


def _match_distinct_rows(first: _Side, second: _Side) -> Links | None:
    """As after a resample, or a row pasted twice: the repeats hide rows that are precise."""
    here, there = Repeats.of(first.block), Repeats.of(second.block)
    most = min(len(here.counts), len(there.counts))
    if not (here.n_pairs or there.n_pairs) or not too_many_shared(here, there, most):
        return None
    if not (_has_many_digits(first) and _has_many_digits(second)):
        return None
    links = _match_sides(first.only(here.first_rows), second.only(there.first_rows), whole=False)
    if links is None or not too_many_shared(here, there, min(links.n_rows, links.flipped().n_rows)):
        return None
    return links.spread(here.kind_of_row).flipped().spread(there.kind_of_row).flipped()


def _match_sides(first: _Side, second: _Side, whole: bool) -> Links | None:
    has_levels = first.sheet.has_levels and second.sheet.has_levels
    centrings = [False] if has_levels else []
    if first.block.shape[1] > 1 and (first.sheet.is_log or not has_levels):
        centrings.append(True)

    # Rows are set aside as they are found, since one upload may disguise some and not others.
    found: list[Links] = []
    for centred in centrings:
        while len(first.rows) and len(second.rows):
            chance = _CHANCE_OF_MORE if found else CHANCE
            links = _find(first, second, centred, chance, whole=whole and not found)
            if links is None:
                break
            found.append(
                Links(
                    first.rows[links.rows],
                    links.units,
                    second.rows[links.other_rows],
                    links.other_units,
                )
            )
            first, second = first.without(links.rows), second.without(links.other_rows)
    return Links.joined(found) if found else None


def _find(first: _Side, second: _Side, centred: bool, chance: float, whole: bool) -> Links | None:
    n_rows = len(first.rows)
    points = points_of(np.concatenate([first.block, second.block]), centred=centred)
    slack = np.concatenate([first.slack, second.slack])
    if centred and np.ptp(points, axis=0).max() <= 2 * usual_slack(slack):
        return None  # The models differ by constants, so centring makes all rows alike.
    shifted = centred and first.sheet.has_levels and second.sheet.has_levels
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


def _too_close(pool: Pool, first: _Side, second: _Side, share: float, chance: float) -> bool:
    """Of the pairs within R in d dimensions, chance puts a share (e / R)^d within e."""
    members, partners, gaps = pool.pairs(share)
    straddle = np.flatnonzero(pool.is_second[members] != pool.is_second[partners])
    if not len(straddle) or pool.has_twins:
        return False
    if not all(_is_continuous(side, len(pool.points)) for side in (first, second)):
        return False
    witnesses = straddle[np.argsort(gaps[straddle])[:_MAX_WITNESSES]]
    n_columns = first.block.shape[1]
    dimensions = 2 if n_columns > 1 and pool.fills_a_plane else 1

    # Two rows agree no more finely than they were written.
    agreement = gaps[witnesses]
    sources = np.sort(pool.source[[members[witnesses], partners[witnesses]]], axis=0)
    for side, rows in ((first, sources[0]), (second, sources[1] - pool.n_first)):
        if side.sheet.has_levels:
            steps = np.sort(resolution(side.block[rows], is_log=side.sheet.is_log), axis=1)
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


def _variety(block: Floats) -> Floats:
    """Per column, the share of distinct values."""
    ordered = np.sort(block, axis=0)
    variety: Floats = (1 + (ordered[1:] != ordered[:-1]).sum(axis=0)) / len(block)
    return variety


def _has_many_digits(side: _Side) -> bool:
    steps = resolution(side.block[:_MAX_WITNESSES], is_log=side.sheet.is_log).min(axis=1)
    return bool(np.median(steps / side.slack[:_MAX_WITNESSES]) <= 2)


def _is_continuous(side: _Side, n_pooled: int) -> bool:
    """Models on a few rating factors give long numbers that recur, in a column if not in rows."""
    if not side.sheet.has_levels:
        return True
    if n_pooled < _FEW_ROWS:
        # Too few rows for whole twins to be expected, so any long number that recurs is a warning.
        ordered = np.sort(side.block, axis=0)
        recurring = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
        if (resolution(recurring, is_log=side.sheet.is_log) < 1e-8 * np.abs(recurring)).any():
            return False
    n_continuous = np.count_nonzero(_variety(side.block[:_SAMPLE]) > 0.98)
    return bool(n_continuous >= min(2, side.block.shape[1]))
