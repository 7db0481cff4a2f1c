"""The difference between two totals over the same units, with its uncertainty."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Units

_ROUNDING = 1e-13


class Paired(NamedTuple):
    """None stands for undefined: one unit has no spread, and -inf minus -inf no value."""

    difference: float | None
    standard_error: float | None
    interval: tuple[float, float] | None


def unit_differences(first: Floats, second: Floats, units: Units) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = first - second
        # A mixture of equal models misses their score by rounding, always in the same direction.
        sizes = np.minimum(np.abs(first), np.abs(second))
        if np.abs(gaps).sum() < _ROUNDING * sizes.sum():
            gaps[:] = 0.0
        return units.sums(gaps)


def paired_difference(first: Floats, second: Floats, units: Units, level: float = 0.95) -> Paired:
    """First minus second, from each row's part of the two totals, with a t interval."""
    differences = unit_differences(first, second, units)
    with np.errstate(invalid="ignore", over="ignore"):
        total = float(differences.sum())
        if not math.isfinite(total) or units.count < 2:
            return Paired(None if math.isnan(total) else total, None, None)
        error = math.sqrt(units.count) * float(differences.std(ddof=1))
    margin = error * float(scipy.special.stdtrit(units.count - 1, (1 + level) / 2))
    return Paired(total, error, (total - margin, total + margin))
