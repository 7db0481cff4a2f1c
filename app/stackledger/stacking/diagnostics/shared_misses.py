"""Whether all the candidates miss in the same way, so that weights cannot help.

A pool can mend some faults: a mixture of narrow forecasts that disagree is wide. So the fit's own
forecast and equal weights must show the fault too, and it is they that bear the burden of proof.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from stackledger.stacking.arrays import Floats, Forecast
from stackledger.stacking.calibration import KINDS, Pit, cuts_of, pit_of, share_with_interval
from stackledger.stacking.combiners.linear import equal_stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.diagnostics.report import Finding

# Of two-sided intervals. Four faults are looked for, each on one side: 1% of false alarms at most.
POOL_LEVEL, MODEL_LEVEL = 0.995, 0.9
# On many rows any forecast is a little off. This share of the rows must be misplaced.
SMALLEST_EXCESS = 0.04
FEWEST_UNITS = 10


class Fault(NamedTuple):
    """Too many outcomes have a PIT in these `ranges`."""

    name: str
    ranges: list[tuple[float, float]]
    where: str

    @property
    def expected(self) -> float:
        return sum(high - low for low, high in self.ranges)

    def hits(self, data: Dataset, pit: Pit) -> Floats:
        def below(cut: float) -> Floats:
            return np.ones(data.n_rows) if cut == 1 else pit.below(cut)

        parts = np.array([below(high) - below(low) for low, high in self.ranges])
        # Quantiles do not tell how a tie divides, so it is no evidence against them.
        return np.asarray((parts if data.cell_type.is_mixed else parts == 1).sum(axis=0) * 1.0)

    def shows(self, data: Dataset, pit: Pit, level: float) -> bool:
        share, interval = share_with_interval(data, self.hits(data, pit), level)
        is_large = share >= self.expected + SMALLEST_EXCESS
        return is_large and interval is not None and interval[0] > self.expected


def shared_misses(data: Dataset, combined: Forecast, models: Sequence[str]) -> Iterator[Finding]:
    if data.kind not in KINDS or data.units.count < FEWEST_UNITS:
        return
    own = pit_of(data, combined)

    @cache
    def others() -> list[tuple[Dataset, Pit, float]]:
        found = [(data, pit_of(data, equal_stack(models).combine(data)), MODEL_LEVEL)]
        for column in map(data.models.index, models):
            if (rows := data.forecast_by(column)).units.count >= FEWEST_UNITS:
                found.append((rows, pit_of(data, data.values[:, column]), MODEL_LEVEL))
        return found

    faults = [
        fault
        for fault in _faults(cuts_of(data))
        if fault.shows(data, own, POOL_LEVEL) and all(fault.shows(*each) for each in others())
    ]
    for fault in faults:
        share = share_with_interval(data, fault.hits(data, own))[0]
        sides = (fault._replace(ranges=[side]) for side in fault.ranges)
        # A shift overfills one tail, and that is no sign of narrowness.
        if len(faults) == 1 or all(
            share_with_interval(data, side.hits(data, own))[0] >= side.expected for side in sides
        ):
            yield Finding(
                f"all-too-{fault.name}",
                f"Every model's forecasts are too {fault.name}, and so are the combined ones: "
                f"{share:.0%} of outcomes lie {fault.where}, where {fault.expected:.0%} should. "
                "Weights do not mend that; recalibrate the models, or add one that differs.",
            )


def _faults(cuts: Floats) -> Iterator[Fault]:
    tail, shoulder, middle, upper_shoulder, upper_tail = (
        float(cuts[np.abs(cuts - aim).argmin()]) for aim in (0.1, 0.26, 0.5, 0.74, 0.9)
    )
    if tail < 0.5 < upper_tail:
        where = f"outside the quantiles {tail:g} to {upper_tail:g}"
        yield Fault("narrow", [(0, tail), (upper_tail, 1)], where)
    if shoulder < 0.5 < upper_shoulder:
        where = f"between the quantiles {shoulder:g} and {upper_shoulder:g}"
        yield Fault("wide", [(shoulder, upper_shoulder)], where)
    # Away from the median, a shift cannot be told from a wrong width.
    if abs(middle - 0.5) <= 0.05:
        yield Fault("high", [(0, middle)], f"below the quantile {middle:g}")
        yield Fault("low", [(middle, 1)], f"above the quantile {middle:g}")
