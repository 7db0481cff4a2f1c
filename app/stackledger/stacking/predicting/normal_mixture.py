"""The moments and quantiles of a mixture, from each model's mean and variance."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Indices, as_floats
from stackledger.stacking.combiners.linear import Stack, weighted_columns
from stackledger.stacking.parallel import row_blocks
from stackledger.stacking.predicting.columns import (
    checked_matrix,
    group_labels,
    require_mixture,
    require_usable,
)

MOST_ROOT_STEPS = 200


class Moments(NamedTuple):
    """`variance` is `within` the models plus `between` their means."""

    mean: Floats
    variance: Floats
    within: Floats
    between: Floats


class _Components:
    def __init__(
        self,
        stack: Stack,
        models: Sequence[str],
        means: ArrayLike,
        variances: ArrayLike,
        groups: Sequence[str] | None,
    ) -> None:
        require_mixture(stack)
        self.stack, self.models = stack, models
        self.means = checked_matrix(means, models, "means")
        self.variances = checked_matrix(variances, models, "variances")
        self.n_rows = len(self.means)
        if len(self.variances) != self.n_rows:
            raise InvalidInputError("`means` and `variances` must have the same number of rows.")
        self.groups = group_labels(stack, groups, self.n_rows)
        require_usable(stack, models, np.isfinite(self.means), self.groups, "a finite mean")
        usable = np.isfinite(self.variances) & (self.variances >= 0)
        require_usable(stack, models, usable, self.groups, "a finite, nonnegative variance")

    def __iter__(self) -> Iterator[tuple[Indices, Floats, Floats, Floats]]:
        """Blocks of rows, with the weights, means and variances of the models that count there."""
        for rows, by_model in self.stack.by_rows(self.groups, self.n_rows):
            columns, weights = weighted_columns(by_model, self.models)
            for block in row_blocks(len(rows), len(columns)):
                cells = np.ix_(rows[block], columns)
                yield rows[block], weights, self.means[cells], self.variances[cells]


def mixture_moments(
    stack: Stack,
    models: Sequence[str],
    means: ArrayLike,
    variances: ArrayLike,
    groups: Sequence[str] | None = None,
) -> Moments:
    """For each row. `means` and `variances` are rows x `models`; `groups` has each row's level."""
    components = _Components(stack, models, means, variances, groups)
    mean, within, between = np.empty((3, components.n_rows))
    for rows, weights, centres, spreads in components:
        mean[rows], within[rows] = centres @ weights, spreads @ weights
        between[rows] = (centres - mean[rows, None]) ** 2 @ weights
    return Moments(mean, within + between, within, between)


def mixture_quantiles(
    stack: Stack,
    models: Sequence[str],
    means: ArrayLike,
    variances: ArrayLike,
    probabilities: ArrayLike,
    groups: Sequence[str] | None = None,
) -> Floats:
    """Rows by probabilities, for normal components. A variance of zero is a point mass."""
    components = _Components(stack, models, means, variances, groups)
    levels = checked_probabilities(probabilities)
    quantiles = np.empty((components.n_rows, len(levels)))
    for rows, weights, centres, spreads in components:
        for index, level in enumerate(levels):
            # The CDF is accurate only near 0, so an upper quantile is the mirror's lower one.
            sign, tail = (1.0, level) if level <= 0.5 else (-1.0, 1 - level)
            quantiles[rows, index] = sign * _invert(weights, sign * centres, spreads**0.5, tail)
    return quantiles


def checked_probabilities(probabilities: ArrayLike) -> Floats:
    levels = as_floats(probabilities, "`probabilities`")
    if levels.ndim != 1 or not levels.size or not ((levels > 0) & (levels < 1)).all():
        raise InvalidInputError("`probabilities` must be a list of numbers between 0 and 1.")
    return levels


def _invert(weights: Floats, means: Floats, deviations: Floats, level: float) -> Floats:
    """Newton's method inside a bracket, which starts as the range of the models' own quantiles."""
    own = means + deviations * scipy.special.ndtri(level)
    low, high, root = own.min(axis=1), own.max(axis=1), own @ weights
    deviations = np.maximum(deviations, 1e-300)
    resolution = 1e-15 * np.maximum(np.abs(low), np.abs(high))
    last_move = high - low
    rows = np.flatnonzero(last_move > resolution)
    for _ in range(MOST_ROOT_STEPS):
        if not len(rows):
            break
        here = root[rows]
        with np.errstate(all="ignore"):
            z = (here[:, None] - means[rows]) / deviations[rows]
            excess = scipy.special.ndtr(z) @ weights - level
            density = (np.exp(-z * z / 2) / deviations[rows]) @ weights / np.sqrt(2 * np.pi)
            newton = here - excess / density
        low[rows] = np.where(excess < 0, here, low[rows])
        high[rows] = np.where(excess < 0, high[rows], here)
        trusted = (newton >= low[rows]) & (newton <= high[rows]) & (density < 1e250)
        trusted &= np.abs(newton - here) <= last_move[rows] / 2
        root[rows] = np.where(trusted, newton, (low[rows] + high[rows]) / 2)
        last_move[rows] = np.abs(root[rows] - here)
        rows = rows[last_move[rows] > resolution[rows]]
    return np.asarray(root)
