"""Signs that the probabilities are those of other classes than their names say."""

import math

import numpy as np

from stackledger.stacking.arrays import evenly_spread
from stackledger.stacking.dataset import Dataset

SAMPLED_ROWS = 2000
# In standard errors. Cross-validation alone turns a model without any skill slightly backward.
BEYOND_CHANCE = 4.0


def are_classes_swapped(data: Dataset) -> bool:
    """Whether the models clearly give the observed class less than they would at random, and none
    of them clearly more."""
    if data.kind != "probabilities":
        return False
    counted = np.flatnonzero(data.mass)
    sample = data.take_rows(counted[evenly_spread(len(counted), SAMPLED_ROWS)])
    observed = np.equal.outer(sample.outcomes, np.arange(len(data.parts)))
    surprises = observed - observed.mean(axis=0)
    forecast = ~np.isnan(sample.values)
    usual = sample.values.sum(axis=0, where=forecast) / forecast.sum(axis=0).clip(1)
    agreement = np.einsum("imk,ik->im", np.nan_to_num(sample.values - usual), surprises)
    totals, errors = agreement.sum(axis=0), np.sqrt(np.square(agreement).sum(axis=0))
    evidence = totals / errors.clip(math.ulp(1.0))
    return bool(np.median(evidence) < -BEYOND_CHANCE and evidence.max() < BEYOND_CHANCE / 2)
