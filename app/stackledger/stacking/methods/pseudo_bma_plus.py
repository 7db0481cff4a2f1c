"""Pseudo-BMA averaged over Bayesian-bootstrap replicates of the units."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.dataset import Dataset, weighted
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.methods.pseudo_bma import defined_totals
from stackledger.stacking.options import Options, Request
from stackledger.stacking.parallel import parallel_map, spans
from stackledger.stacking.resampling import row_signatures, stream

REPLICATES_AT_ONCE = 125
UNITS_AT_ONCE = 1024


def resolve(request: Request, options: Options, models: tuple[str, ...]) -> Options:
    return replace(options, replicates=request.whole_number("replicates", 1000, 1, 100_000))


def solve(data: Dataset, options: Options) -> Solution:
    assert options.replicates is not None
    possible = np.flatnonzero(defined_totals(data, options) > -np.inf)
    scores, counts = _distinct_units(data, possible)
    each_once, n_units = bool((counts == 1).all()), counts.sum()

    def summed_weights(replicates: slice) -> Floats:
        generator, size = stream(options.seed, replicates.start), replicates.stop - replicates.start
        totals, mass = np.zeros((size, len(possible))), np.zeros((size, 1))
        for units in spans(len(counts), UNITS_AT_ONCE):
            # Gamma draws over their sum are Dirichlet, and the sum can wait until the end.
            shape = (size, units.stop - units.start)
            draws = (
                generator.standard_exponential(shape)
                if each_once
                else generator.standard_gamma(counts[units], shape)
            )
            totals += draws @ scores[:, units].T
            mass += draws.sum(axis=1, keepdims=True)
        means = totals / np.maximum(mass, np.finfo(float).tiny)
        return np.asarray(softmax(n_units * means, axis=1).sum(axis=0))

    sums = np.sum(parallel_map(summed_weights, spans(options.replicates, REPLICATES_AT_ONCE)), 0)
    weights = np.zeros(len(data.models))
    weights[possible] = sums / sums.sum()
    return Solution(weights)


def _distinct_units(data: Dataset, columns: Indices) -> tuple[Floats, Floats]:
    """Each model's score on each distinct unit, and how many times that unit counts.

    Units are sorted by content, so a seed gives one answer for any order of the rows, and a row of
    weight k is the same as k copies.
    """
    units, signatures = data.units, row_signatures(data)
    if data.subjects is not None:
        order = np.argsort(units.sums(signatures * data.mass), kind="stable")
        scores = np.empty((len(columns), units.count))
        for line, column in zip(scores, columns, strict=True):
            line[:] = units.sums(weighted(data.values[:, column], data.row_weights))[order]
        return scores, np.ones(units.count)
    rows = np.flatnonzero(data.mass)
    rows = rows[np.argsort(signatures[rows], kind="stable")]
    is_new = np.append(True, np.diff(signatures[rows]) != 0)
    ties = np.flatnonzero(~is_new)
    for column in columns:
        is_new[ties] |= data.values[rows[ties], column] != data.values[rows[ties - 1], column]
    starts = np.flatnonzero(is_new)
    return data.values.T[np.ix_(columns, rows[starts])], np.add.reduceat(data.mass[rows], starts)


METHOD = Method("pseudo_bma_plus", ("scores",), solve, resolve=resolve)
