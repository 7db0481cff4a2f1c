"""From draws of a row's log likelihood to its log density, and how far that can be trusted."""

import math
from importlib import import_module
from typing import NamedTuple

import numpy as np
import scipy

from stackledger.stacking.arrays import Floats

FEWEST_FOR_PSIS = 25


class Reduced(NamedTuple):
    scores: Floats
    doubts: Floats
    """Each score's Pareto k, or its Monte Carlo standard error."""


def integrate(draws: Floats) -> Reduced:
    """The log of the mean likelihood, from rows x independent draws."""
    top = np.nan_to_num(draws.max(axis=1), neginf=0.0)
    relative = np.exp(draws - top[:, None])
    mean = relative.mean(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        error = relative.std(axis=1, ddof=1) / mean / math.sqrt(draws.shape[1])
        return Reduced(top + np.log(mean), np.where(mean > 0, error, 0.0))


def psis(draws: Floats) -> Reduced:
    """Leave-one-out log densities by Pareto-smoothed importance sampling, from rows x posterior
    draws. The draws count as independent, as R's loo takes a matrix of them."""
    array_stats = import_module("arviz_stats.base").array_stats  # It takes a second to load.

    n_draws = draws.shape[1]
    tail = math.ceil(min(n_draws / 5, 3 * math.sqrt(n_draws)))
    # ArviZ rounds the tail's length down, and loo up. This efficiency gives ArviZ loo's length.
    efficiency = 9 * n_draws / (tail + 0.5) ** 2
    ordered = np.sort(draws, axis=1)
    # A tail of equal weights cannot be smoothed, and needs no smoothing: the weights are bounded.
    has_tail = ordered[:, 0] < ordered[:, min(tail, n_draws // 5) - 1]
    log_weights, k = -ordered, np.zeros(len(draws))
    if has_tail.any():
        with np.errstate(all="ignore"):
            smoothed, k[has_tail] = array_stats.psislw(ordered[has_tail], r_eff=efficiency)
        is_smoothed = np.isfinite(smoothed).all(axis=1, keepdims=True)
        log_weights[has_tail] = np.where(is_smoothed, smoothed, log_weights[has_tail])
    total = scipy.special.logsumexp
    scores = total(log_weights + ordered, axis=1) - total(log_weights, axis=1)
    return Reduced(scores, np.where(np.isnan(k), np.inf, k))
