"""Whether paired rows are the same units, scored again by refitted models.

A unit that is hard for one model is hard for its refit, so the rows of a refit are correlated. So
are those of two tables that are merely sorted or designed alike. There a row also resembles its
neighbours, and only how it stands out from them counts.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import gammaln, stdtrit

from stackledger.stacking.arrays import Floats

FEWEST_TO_TELL = 15  # With at least this many pairs, a "no" means something.

Summaries = NDArray[np.float32] | Floats

_LEVEL, _SPREAD, _OUTCOME = range(3)
_CELLS_PER_BLOCK = 2**16
_LARGEST = 1e30  # Sums of a million of these still fit a float32.
_WIDEST_GAP = 1e3  # A log density this far below its row's best is as good as -inf.
_FEWEST_PAIRS = 12  # In fewer, a short cycle cannot be seen to repeat.
_FEWEST_STEPS = 8
_SAMPLE, _WINDOW, _MOST_WINDOWS, _MOST_LAGS = 200, 512, 3, 4
# Each pair of limits holds at these two sizes and beyond, and is interpolated between them.
_SIZES, _SIZES_BY_ID = (FEWEST_TO_TELL, 40), (FEWEST_TO_TELL, 150)
_LOG_LEVELS = (math.log(7e-4), math.log(5e-7))  # An upload is held against many stored matrices.
_ENOUGH = (0.55, 0.72)  # A short refit shows little more correlation once neighbours are taken off.
# Neighbours count in full, and not at all, where they differ by these shares of what any rows do.
_ALIKE, _UNLIKE = 0.6, 0.9
_CLUSTERED = 0.6  # A correlation between consecutive rows.
# In standard deviations, so that neither a few large excesses nor many slight ones can decide.
_LARGEST_EXCESS, _PADDING = 1.5, 2.0
_ROUNDING = 1.1e-5  # Six significant digits, on both sides.


def summarise_rows(
    values: Floats, y: Floats | None, *, is_prediction: bool, has_levels: bool
) -> NDArray[np.float32]:
    """Per row: the models' mean, how far that is below their largest, and the outcome; or NaN."""
    summaries = np.full((len(values), 3), np.nan, dtype=np.float32)
    step = _CELLS_PER_BLOCK // values.shape[1] + 1
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        block = np.clip(values[rows], -_LARGEST, _LARGEST)
        largest = block.max(axis=1)
        gaps = np.subtract(largest[:, None], block, out=block)
        if not is_prediction:
            np.minimum(gaps, _WIDEST_GAP, out=gaps)
        spread = gaps.mean(axis=1)
        if has_levels:
            summaries[rows, _LEVEL] = largest - spread
        if values.shape[1] > 1:
            summaries[rows, _SPREAD] = spread
    if y is not None:
        summaries[:, _OUTCOME] = np.clip(y, -_LARGEST, _LARGEST)
    return summaries


def rows_agree(
    one: Summaries,
    other: Summaries,
    *,
    strata: NDArray[np.intp] | None = None,
    n_tests: int = 1,
    by_id: bool = False,
) -> bool:
    """Row i is paired with row i. Agreement between whole `strata` does not count.

    Equal ids are some evidence themselves, so rows that are paired `by_id` need less.
    """
    n = len(one)
    if n < _FEWEST_PAIRS:
        return False
    features = np.flatnonzero(~np.isnan(one[0]) & ~np.isnan(other[0]))
    level = (
        math.exp(np.interp(n, _SIZES_BY_ID if by_id else _SIZES, _LOG_LEVELS))
        / n_tests
        / max(len(features), 1)
    )
    # A sample from all over rules out most pairs. Only consecutive rows can show their order.
    size = min(n, _SAMPLE)
    sample = np.arange(size) * n // size
    needed = _critical_correlation(size - 2, level)
    n_windows = min(math.ceil(n / _WINDOW), _MOST_WINDOWS)
    starts = [max(n - _WINDOW, 0) * i // max(n_windows - 1, 1) for i in range(n_windows)]
    windows = [slice(start, start + _WINDOW) for start in starts]
    sampled, other_sampled = (_bounded(side[sample]) for side in (one, other))
    is_equal = _equal(sampled, other_sampled)
    for feature in features:
        a, b = one[:, feature], other[:, feature]
        # Equal spreads say little: any two tables have them whose models differ by constants.
        may_be_copy = feature != _SPREAD and is_equal[:, feature].all()
        if may_be_copy and any(_same(_bounded(a[w]), _bounded(b[w]), level) for w in windows):
            return True
        ranks = _ranks(sampled[:, feature], other_sampled[:, feature])
        if abs(_correlation(ranks)) > needed and any(
            _correlated(a[w], b[w], None if strata is None else strata[w], level) for w in windows
        ):
            return True
    return False


def _correlated(a: Summaries, b: Summaries, strata: NDArray[np.intp] | None, level: float) -> bool:
    ranks, n_strata = _ranks(a, b), 1
    if strata is not None:
        _, codes, counts = np.unique(strata, return_inverse=True, return_counts=True)
        # Labels that occur once say nothing about a design, so they make up one stratum.
        _, codes = np.unique(np.where(counts[codes] > 1, codes, -1), return_inverse=True)
        counts = np.bincount(codes)
        ranks = _ranks(*(side - (np.bincount(codes, side) / counts)[codes] for side in ranks))
        n_strata = len(counts)
    needed = _critical_correlation(min(len(a) - n_strata, _SAMPLE) - 1, level)
    correlation = _correlation(ranks)
    if abs(correlation) <= needed:
        return False
    ranks[1] *= np.sign(correlation)  # One side may be on a flipped scale.
    needed = min(needed, float(np.interp(len(a), _SIZES, _ENOUGH)))
    return all(
        _correlation(_standing_out(ranks, lag), _PADDING) > likeness * needed
        for lag, likeness in _lags_alike(ranks.mean(axis=0))
    )


def _lags_alike(ranks: Floats) -> list[tuple[int, float]]:
    """How far apart similar rows are (1 if sorted, the period if cyclic), and how similar."""
    of_any_two = 2 / math.sqrt(3)
    distances = np.nanmean(np.abs(_at_each_lag(ranks) - ranks), axis=1) / of_any_two
    likeness = np.interp(distances, (_ALIKE, _UNLIKE), (1, 0))
    closest = np.argsort(distances, kind="stable")[:_MOST_LAGS]
    return [(int(i) + 1, float(likeness[i])) for i in closest if likeness[i]]


def _standing_out(ranks: Floats, lag: int) -> Floats:
    """How far each row lies outside its two neighbours. Trends, steps and cycles leave zeros."""
    rows = np.arange(ranks.shape[1])
    before = ranks[:, np.where(rows >= lag, rows - lag, rows + lag)]
    after = ranks[:, np.where(rows + lag < len(rows), rows + lag, rows - lag)]
    excess: Floats = ranks - np.clip(ranks, np.minimum(before, after), np.maximum(before, after))
    common = excess.mean(axis=0)
    if lag > 1 and common[1:] @ common[:-1] > _CLUSTERED * (common @ common):
        # Under a cycle of records lie their subjects, who are too few to be counted as rows.
        return _standing_out(excess, 1)
    return excess.clip(-_LARGEST_EXCESS, _LARGEST_EXCESS)


def _same(y: Floats, other_y: Floats, level: float) -> bool:
    """Equal in a way that another sample would not be, even if ranks are tied or in order."""
    # Values that vary by little more than rounding would be equal to any others.
    if not _equal(y, other_y).all() or np.abs(y - other_y).mean() >= 0.002 * np.ptp(y):
        return False
    steps = np.diff(y)
    if steps.min() >= 0 or steps.max() <= 0:
        # Sorted classes, counts and grids recur in any study. Irregular steps do not.
        return len(np.unique(np.round(steps / np.abs(steps).max(), 3))) >= _FEWEST_STEPS
    counts = np.unique(y, return_counts=True)[1]
    changes = np.nanmean(np.sign(np.abs(_at_each_lag(y) - y)), axis=1)
    is_patterned = changes.min() < (1 - np.sum((counts / len(y)) ** 2)) / 2
    log_orders = gammaln(len(y) + 1) - gammaln(counts + 1).sum()
    return bool(not is_patterned and log_orders > -math.log(level))


def _equal(a: Floats, b: Floats) -> NDArray[np.bool_]:
    return np.abs(a - b) <= _ROUNDING * np.abs(a)


def _bounded(summaries: Summaries) -> Floats:
    return summaries.astype(np.float64).clip(-_LARGEST, _LARGEST)


def _at_each_lag(series: Floats) -> Floats:
    """The series moved up by 1, 2, ... half its length, and filled with NaN."""
    padded = np.r_[series[1:], np.full(len(series) // 2, np.nan)]
    return sliding_window_view(padded, len(series))


def _ranks(*sides: Summaries) -> Floats:
    """Standardised. Each side breaks its ties in its own way, so that they cannot agree."""
    n = len(sides[0])
    ranks, scores = np.zeros((2, n)), (np.arange(n) - (n - 1) / 2) * (math.sqrt(12) / n)
    for row, side, shuffle in zip(ranks, sides, _shuffles(n), strict=True):
        order = shuffle[side[shuffle].argsort(kind="stable")]
        if side[order[0]] != side[order[-1]]:
            row[order] = scores
    return ranks


@lru_cache(maxsize=_WINDOW)
def _shuffles(n: int) -> NDArray[np.intp]:
    return np.random.default_rng(0).random((2, n)).argsort(axis=1)


def _correlation(pair: Floats, padding: float = 1e-9) -> float:
    """`padding` is added to each sum of squares, so that next to nothing is not correlated."""
    a, b = pair
    return float(a @ b / math.sqrt((a @ a + padding) * (b @ b + padding)))


def _critical_correlation(freedom: int, level: float) -> float:
    t = float(stdtrit(freedom, level / 2))
    return -t / math.sqrt(freedom + t * t)
