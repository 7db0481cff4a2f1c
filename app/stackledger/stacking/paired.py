"""The difference between two totals over the same units, with its uncertainty."""

import math
from typing import NamedTuple

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Units
from stackledger.stacking.periods import Spread

_ROUNDING = 1e-13


class Paired(NamedTuple):
    """None stands for undefined: one unit has no spread, and -inf minus -inf no value."""

    difference: float | None
    standard_error: float | None
    interval: tuple[float, float] | None


def row_differences(first: Floats, second: Floats) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = first - second
        # A mixture of equal models misses their score by rounding, always in the same direction.
        sizes = np.minimum(np.abs(first), np.abs(second))
        if np.abs(gaps).sum() < _ROUNDING * sizes.sum():
            gaps[:] = 0.0
        return gaps


def spread_of_total(per_row: Floats, units: Units) -> Spread:
    """By unit or in time, whichever is larger. There are at least two units, or two periods."""
    spreads = [units.periods.spread(per_row)] if units.periods else []
    if units.count > 1:
        with np.errstate(invalid="ignore", over="ignore"):
            error = math.sqrt(units.count) * float(units.sums(per_row).std(ddof=1))
        spreads.append(Spread(error, units.count - 1))
    return max(spreads)


def paired_difference(first: Floats, second: Floats, units: Units, level: float = 0.95) -> Paired:
    """First minus second, from each row's part of the two totals, with a t interval."""
    gaps = row_differences(first, second)
    with np.errstate(invalid="ignore", over="ignore"):
        total = float(gaps.sum())
    if not math.isfinite(total) or units.most_folds < 2:
        return Paired(None if math.isnan(total) else total, None, None)
    spread = spread_of_total(gaps, units)
    margin = spread.margin(level)
    return Paired(total, spread.error, (total - margin, total + margin))
