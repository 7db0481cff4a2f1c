"""Signs that some columns score the outcome on another scale: a missing Jacobian or constant.

Models are ranked, and each cut in the ranking is examined. A model above the cut must beat all
below it on nearly every unit. That also describes a poor model at the bottom, whose shortfall grows
with the record count just as a Jacobian does. So winners in the minority are suspect if their
margin is wide or regular, but losers in the minority only if it is all but constant, or is the
log(2 pi) / 2 for each record that some tools leave out.

The evidence is strong if the margin hardly varies, or dwarfs the difference between the next two
models: honest candidates seldom fall into two such camps.
"""

import math
from dataclasses import dataclass

import numpy as np

from stackledger.schemas.common import Number
from stackledger.stacking.arrays import Floats, Indices, evenly_spread
from stackledger.stacking.dataset import Dataset

SAMPLED_UNITS = 200
FEWEST_UNITS = 8
NEARLY_EVERY = 0.9
WIDE_MARGIN = 3.0
SMALL_MARGIN = 0.6
RULED_OUT = 1e9
NORMAL_CONSTANT = math.log(2 * math.pi) / 2
# Standard deviations of the margin, as a share of its mean.
REGULAR_SPREAD = 0.25
CONSTANT_SPREAD = 0.08
EXACT_SPREAD = 0.02
DWARFS = 5.0


@dataclass(frozen=True)
class ScaleGap:
    """Each of `higher` beats all of `lower` on `share` of the units or so, typically by `margin`.

    `per_record` is the margin for each record, where the margin grows with the record count.
    """

    higher: list[str]
    lower: list[str]
    share: Number
    margin: Number
    per_record: Number | None
    is_strong: bool = False


def scale_gap(data: Dataset) -> ScaleGap | None:
    if not data.cell_type.is_log or len(data.models) < 2:
        return None
    if data.present is not None:
        data = data.only_rows(np.asarray(data.present.all(axis=1)))
    if data.units.count < FEWEST_UNITS:
        return None
    scores, records = _unit_scores(data)
    top = scores.max(axis=0)
    if top.max() <= 0 and np.median(top / records) > -0.5:
        return None  # Probabilities near 1: a good classifier does beat a poor one everywhere.
    order = np.argsort(np.median(top - scores, axis=1), kind="stable")
    ranked = scores[order]
    margins = ranked[:-1] - np.maximum.accumulate(ranked[:0:-1])[::-1]
    shares = (margins > 0).mean(axis=1)
    gaps = []
    for cut in np.flatnonzero(shares >= NEARLY_EVERY):
        margin, rates = float(np.median(margins[cut])), margins[cut] / records
        winners_are_few = 2 * int(cut) + 2 <= len(order)
        if margin < RULED_OUT and _is_suspect(margins[cut], rates, winners_are_few):
            grows = np.ptp(records) > 0 and _spread(rates) <= REGULAR_SPREAD
            per_record = float(rates.mean()) if grows else None
            names = [data.models[model] for model in order]
            camps = names[: cut + 1], names[cut + 1 :]
            is_strong = _is_strong(margins[cut], rates, ranked[cut + 1 :], winners_are_few)
            gaps.append(ScaleGap(*camps, float(shares[cut]), margin, per_record, is_strong))
    return max(gaps, key=lambda gap: (gap.is_strong, gap.margin), default=None)


def _is_suspect(margins: Floats, rates: Floats, winners_are_few: bool) -> bool:
    margin, spread = np.median(margins), min(_spread(margins), _spread(rates))
    if winners_are_few:
        return bool(margin >= WIDE_MARGIN or (margin >= SMALL_MARGIN and spread <= REGULAR_SPREAD))
    lacks_constant = abs(rates.mean() / NORMAL_CONSTANT - 1) <= 0.1 and spread <= REGULAR_SPREAD
    return bool(lacks_constant or (margin >= SMALL_MARGIN and spread <= CONSTANT_SPREAD))


def _is_strong(margins: Floats, rates: Floats, losers: Floats, winners_are_few: bool) -> bool:
    if min(_spread(margins), _spread(rates)) <= EXACT_SPREAD:
        return True
    if not winners_are_few or len(losers) < 2:
        return False
    return bool(np.median(margins) >= DWARFS * np.median(np.abs(losers[0] - losers[1])))


def _spread(margins: Floats) -> float:
    return float(margins.std() / margins.mean()) if margins.mean() > 0 else math.inf


def _unit_scores(data: Dataset) -> tuple[Floats, Floats]:
    """Each model's log density of a sample of whole units, and their numbers of records."""
    counts = data.record_counts

    def lines_at(rows: Indices) -> Floats:
        records = np.ones(len(rows)) if counts is None else counts[rows]
        lines = np.vstack([data.values.T[:, rows].clip(-1e12, 1e12), np.maximum(records, 1)])
        return np.asarray(lines * (data.mass[rows] > 0))

    chosen = evenly_spread(data.units.count, SAMPLED_UNITS)
    sums = data.units.block_sums(chosen, lines_at, len(data.models) + 1)
    return sums[:-1], sums[-1]
