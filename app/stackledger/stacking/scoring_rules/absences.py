"""What a model is charged where it has no forecast, or rules the outcome out.

`gains` are models x rows, higher is better, and NaN where a forecast is missing.
"""

import math

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset

# What a probability of zero costs where an infinite total would decide nothing: that of 1e-15.
RULED_OUT = -math.log(1e-15)
# Standard errors. They are taken about zero, so that no lead on six rows or fewer survives them.
CAUTION = 2.5


def capped(gains: Floats) -> Floats:
    """A row that a model rules out costs RULED_OUT more than the best loses there, or as much as
    the worst of the others."""
    best = np.nan_to_num(np.fmax.reduce(gains, axis=0), neginf=0.0)
    worst = gains.min(axis=0, where=np.isfinite(gains), initial=np.inf)
    return np.asarray(np.maximum(gains, np.minimum(worst, best - RULED_OUT)))


def completed(gains: Floats, data: Dataset) -> Floats:
    """A skipped row counts as the score of another model there, plus the lead over that model that
    their shared rows prove. It is the model against which the lead is known most precisely.

    So a clear leader leads, and nothing is gained by skipping hard rows, or by luck on a few.
    """
    finite, absent, filled = capped(gains), np.isnan(gains), gains.copy()
    best, worst = np.fmax.reduce(finite, axis=0), np.fmin.reduce(finite, axis=0)
    leads, doubts = _leads(finite - best, data)
    for model, skipped in enumerate(absent):
        rows = np.flatnonzero(skipped)
        others = np.argsort(doubts[model], kind="stable")
        peers = others[absent[np.ix_(others, rows)].argmin(axis=0)]
        guesses = finite[peers, rows] + leads[model, peers] - doubts[model, peers]
        guesses = np.where(np.isnan(guesses), worst[rows], guesses)
        own, mass = data.mass[~skipped], data.mass[rows]
        if own.any() and mass.any():
            # A lead on hard rows is too large for easy ones, where it could make a loss negative.
            usual = np.average(finite[model, ~skipped], weights=own)
            most = max(usual, np.average(best[rows], weights=mass))
            guesses -= max(0.0, np.average(guesses, weights=mass) - most)
        filled[model, rows] = guesses
    return filled


def units_forecast(data: Dataset) -> Floats:
    """For each model, the independent units in which it has a forecast."""
    assert data.present is not None
    return np.array([(data.units.sums(data.mass * own) > 0).sum() for own in data.present.T], float)


def _leads(gains: Floats, data: Dataset) -> tuple[Floats, Floats]:
    """Models x models: the mean lead on shared rows, and what chance could add. NaN without any."""
    present, known = 1.0 * ~np.isnan(gains), np.nan_to_num(gains)
    counted, units = present * data.mass, units_forecast(data)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        mass, sums, squares = counted @ present.T, known @ counted.T, known**2 @ counted.T
        spread = (squares + squares.T - 2 * (known * data.mass) @ known.T).clip(0) / mass
        count = np.minimum(mass**2 / (counted @ counted.T), np.minimum.outer(units, units))
        return (sums - sums.T) / mass, CAUTION * np.sqrt(spread / count)
