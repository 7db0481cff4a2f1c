"""Rows in time: those of one period depend on each other, and on those of the periods nearby."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from stackledger.stacking.arrays import Floats, Indices, Mask

# With fewer, Student's t would make any interval too wide to be of use.
FEWEST_WAVES = 4


class Spread(NamedTuple):
    error: float
    """The standard error of a total."""

    freedom: float

    def margin(self, level: float = 0.95) -> float:
        return self.error * float(scipy.special.stdtrit(self.freedom, (1 + level) / 2))


def spread_in_time(totals: Floats, masses: Floats) -> Spread:
    """Of the sum of two or more periods' totals, which are in order of time.

    Cosine waves split the variance by speed. All of them together give the error by period, and the
    slowest few give one that holds where neighbours depend on each other (the equal-weighted cosine
    estimator). The larger is the answer.
    """
    count = len(totals)
    residuals = totals - masses * (totals.sum() / masses.sum())
    waves = scipy.fft.dct(residuals, norm="ortho")[1:]
    slowest = waves[: max(int(0.4 * count ** (2 / 3)), FEWEST_WAVES)]
    return max(
        Spread(float(scipy.linalg.norm(some) * np.sqrt(count / len(some))), len(some))
        for some in (slowest, waves)
    )


@dataclass(frozen=True, eq=False)
class Periods:
    """The distinct times of the rows that have weight, in order."""

    times: Floats
    of_row: Indices
    mass: Floats

    @classmethod
    def of(cls, times: Floats | None, mass: Floats) -> "Periods | None":
        """None unless there are at least two."""
        if times is None or len(distinct := np.unique(times[mass > 0])) < 2:
            return None
        # A weightless row adds nothing anywhere, so it may join any period.
        return cls(distinct, np.searchsorted(distinct[:-1], times), mass)

    @property
    def count(self) -> int:
        return len(self.times)

    def sums(self, per_row: Floats) -> Floats:
        return np.bincount(self.of_row, per_row, self.count).astype(np.float64, copy=False)

    def spread(self, per_row: Floats) -> Spread:
        return spread_in_time(self.sums(per_row), self.sums(self.mass))

    def stretches(self, count: int) -> Indices:
        """Each row's place among `count` runs of neighbouring periods. The latest is 0."""
        return (self.count - 1 - self.of_row) * count // self.count

    def known_before(self, rows: Mask, origins: Floats | None) -> Mask:
        """The rows whose outcomes had come when the first of `rows` was forecast."""
        rows = rows & (self.mass > 0)
        known: Mask = (self.of_row < self.of_row[rows].min()) & (self.mass > 0)
        if origins is not None:
            known &= self.times[self.of_row] <= origins[rows].min()
        return known
