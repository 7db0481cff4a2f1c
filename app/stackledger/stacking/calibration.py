"""Whether a forecast's intervals hold the outcomes as often as they claim."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stackledger.stacking.arrays import Floats, Forecast
from stackledger.stacking.cell_types.mixture import Distributions, Mixture
from stackledger.stacking.cell_types.quantiles import levels_of
from stackledger.stacking.dataset import Dataset, weighted
from stackledger.stacking.paired import spread_of_total

KINDS = ("quantiles", "normal", "draws")
CENTRAL_LEVELS = (0.5, 0.8, 0.9, 0.95)
PIT_BINS = 10


@dataclass(frozen=True)
class Coverage:
    """The share of outcomes in the central interval of this `level`, ends included, with its 95%
    `interval`; and the central interval's mean `width`."""

    level: float
    coverage: float
    interval: tuple[float, float] | None
    width: float


@dataclass(frozen=True)
class PitBin:
    """A calibrated forecast has a `share` of `high` minus `low`."""

    low: float
    high: float
    share: float


@dataclass(frozen=True)
class Calibration:
    coverage: list[Coverage]
    pit: list[PitBin]


class Pit(NamedTuple):
    """Each row's probability integral transform, spread evenly from `low` to `high`.

    That is the mean of the randomised transform, so it is uniform for counts too, with no seed.
    """

    low: Floats
    high: Floats

    def below(self, cut: float) -> Floats:
        """Each row's part that is below `cut`."""
        width = self.high - self.low
        part = np.divide(cut - self.low, width, out=1.0 * (self.low < cut), where=width > 0)
        return np.asarray(part.clip(0, 1))


def calibration_of(data: Dataset, forecast: Forecast) -> Calibration | None:
    if data.kind not in KINDS:
        return None
    y, shares = data.outcomes, data.mass / data.mass.sum()
    coverage = [
        Coverage(
            level,
            *share_with_interval(data, ((low <= y) & (y <= high)).astype(np.float64)),
            width=float(shares @ (high - low)),
        )
        for level, low, high in _central_intervals(data, forecast)
    ]
    pit, edges = pit_of(data, forecast), [0.0, *cuts_of(data).tolist(), 1.0]
    reached = [0.0, *(min(1.0, float(shares @ pit.below(edge))) for edge in edges[1:-1]), 1.0]
    bins = zip(edges[:-1], edges[1:], np.diff(reached).tolist(), strict=True)
    return Calibration(coverage, [PitBin(*each) for each in bins])


def cuts_of(data: Dataset) -> Floats:
    """Quantiles say nothing of what lies between their levels, so those are the bins' edges."""
    return np.arange(1, PIT_BINS) / PIT_BINS if data.cell_type.is_mixed else levels_of(data.parts)


def pit_of(data: Dataset, forecast: Forecast) -> Pit:
    if isinstance(cell_type := data.cell_type, Distributions):
        mixture = Mixture.of(cell_type, forecast)
        below, up_to = mixture.ranks(data.outcomes).T
        # Among n draws the outcome has n + 1 places, all equally likely.
        place = mixture.by_blocks(lambda cells, shares, _: cell_type.resolution(cells, shares))
        return Pit(below * (1 - place), up_to * (1 - place) + place)
    y, edges = data.outcomes[:, None], np.array([0.0, *cuts_of(data), 1.0])
    first, last = (forecast < y).sum(axis=1), (forecast <= y).sum(axis=1)
    # An outcome that ties with some quantiles reaches halfway into the bin on either side.
    middles, is_tied = (edges[:-1] + edges[1:]) / 2, last > first
    return Pit(
        np.where(is_tied, middles[first], edges[first]),
        np.where(is_tied, middles[last], edges[last + 1]),
    )


def share_with_interval(
    data: Dataset, hits: Floats, level: float = 0.95
) -> tuple[float, tuple[float, float] | None]:
    """Wilson's interval, for as many independent rows as the units are worth."""
    units, shares = data.units, data.mass / data.mass.sum()
    share = min(1.0, float(weighted(hits, shares).sum()))
    if units.most_folds < 2:
        return share, None
    spread = spread_of_total(weighted(hits - share, shares), units)
    if 1e-12 < share < 1 - 1e-12:
        count = 1 / max(spread.error**2 / (share * (1 - share)), float(shares @ shares))
    else:  # All rows agree, which says nothing of how those of one unit go together.
        count = 1 / max(float(np.square(way.sums(shares)).sum()) for way in units.ways)
    pull = spread._replace(error=1.0).margin(level) ** 2 / count
    centre, margin = share + pull / 2, float(np.sqrt(pull * (share * (1 - share) + pull / 4)))
    low, high = (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)
    return share, (min(share, max(0.0, low)), max(share, min(1.0, high)))


def _central_intervals(data: Dataset, forecast: Forecast) -> list[tuple[float, Floats, Floats]]:
    """Narrowest first. Of quantiles, each pair of levels that is symmetric about the median."""
    if isinstance(data.cell_type, Distributions):
        levels = np.sort([(1 + side * level) / 2 for level in CENTRAL_LEVELS for side in (-1, 1)])
        forecast = Mixture.of(data.cell_type, forecast).quantiles(levels)
    else:
        levels = levels_of(data.parts)
    pairs = np.argwhere(np.triu(np.abs(levels[:, None] + levels - 1) < 1e-9, 1))[::-1]
    return [
        (round(float(levels[high] - levels[low]), 9), forecast[:, low], forecast[:, high])
        for low, high in pairs
    ]
