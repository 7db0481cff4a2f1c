"""What a model is charged where it has no forecast, or rules the outcome out.

`gains` are models x rows, higher is better, and NaN where a forecast is missing.
"""

import math

import numpy as np

from stackledger.stacking.arrays import Floats, median_of_present

# What a probability of zero costs where an infinite total would decide nothing: that of 1e-15.
RULED_OUT = -math.log(1e-15)


def capped(gains: Floats) -> Floats:
    """A row that a model rules out costs RULED_OUT more than the best loses there, or as much as
    the worst of the others."""
    best = np.nan_to_num(np.fmax.reduce(gains, axis=0), neginf=0.0)
    worst = gains.min(axis=0, where=np.isfinite(gains), initial=np.inf)
    return np.asarray(np.maximum(gains, np.minimum(worst, best - RULED_OUT)))


def completed(gains: Floats, mass: Floats) -> Floats:
    """A skipped row counts as the median of the models there, moved by the model's usual distance
    from that median, but never to better than a middling model's.

    So a model gains nothing by skipping hard rows, nor by being lucky on a few.
    """
    finite, absent = capped(gains), np.isnan(gains)
    usual = median_of_present(finite, axis=0)
    seen, leads = ~absent @ mass, np.nan_to_num(finite - usual) @ mass
    leads = np.divide(leads, seen, out=np.full(len(gains), np.nan), where=seen > 0)
    leads = np.fmin(leads, median_of_present(leads, axis=0))
    return np.where(absent, usual + leads[:, None], gains)
