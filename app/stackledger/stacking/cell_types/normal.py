"""A model's normal distribution of the outcome, as its mean and standard deviation."""

from collections.abc import Callable, Sequence

import numpy as np
import scipy

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.cell_type import MAX_MAGNITUDE
from stackledger.stacking.cell_types.mixture import Distributions

PARTS = ("mean", "sd")
MOST_STEPS, CLOSE = 200, 1e-12


class Normal(Distributions):
    kind = working_scale = "normal"
    part_noun = "parameter"

    def reduce(self, forecasts: Floats, y: Floats, parts: Sequence[str] = ()) -> Floats:
        return forecasts[..., 0]

    def check(
        self,
        values: Floats,
        models: Sequence[str],
        locate: Callable[[int], str],
        parts: Sequence[str] = (),
    ) -> None:
        self.require_shape(values, parts)
        super().check(values, models, locate, parts)
        if (flat := values[..., 1] < 1 / MAX_MAGNITUDE).any():
            fault = "is zero or less. A standard deviation is positive, and at least 1e-100."
            raise self.refusal(flat, models, locate, "sd", fault)

    def require_shape(self, values: Floats, parts: Sequence[str]) -> None:
        if values.shape[2:] != (2,) or tuple(parts) != PARTS:
            raise InvalidInputError("A cell of scale=normal has two numbers: `mean`, then `sd`.")

    def ranks(self, cells: Floats, shares: Floats, x: Floats) -> Floats:
        means, sds = parameters(cells)
        below = (scipy.special.ndtr((x[:, None] - means) / sds) * shares).sum(axis=1)
        return np.column_stack([below, below])

    def quantiles(self, cells: Floats, shares: Floats, levels: Floats) -> Floats:
        """Newton's steps, kept between the components' own quantiles by bisection."""
        means, sds, shares = (each[:, None] for each in (*parameters(cells), shares))
        own = means + sds * scipy.special.ndtri(levels)[:, None]
        low = own.min(axis=2, where=shares > 0, initial=np.inf)
        high = own.max(axis=2, where=shares > 0, initial=-np.inf)
        found = (own * shares).sum(axis=2).clip(low, high)
        row, level = (each.ravel() for each in np.indices(found.shape))
        low, high = low.ravel(), high.ravel()
        for _ in range(MOST_STEPS):
            x, sd, share = found[row, level], sds[row, 0], shares[row, 0]
            z = ((x[:, None] - means[row, 0]) / sd).clip(-40, 40)
            excess = (scipy.special.ndtr(z) * share).sum(axis=1) - levels[level]
            density = (np.exp(-z * z / 2) * share / sd).sum(axis=1) / np.sqrt(2 * np.pi)
            low, high = np.where(excess < 0, x, low), np.where(excess > 0, x, high)
            with np.errstate(all="ignore"):
                newton = x - excess / density
            ahead = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
            going = (np.abs(excess) > CLOSE) & (ahead != x) & (newton != x)
            row, level, low, high = row[going], level[going], low[going], high[going]
            if not len(row):
                break
            found[row, level] = ahead[going]
        return np.asarray(found)

    def summary(self, cells: Floats, shares: Floats) -> Floats:
        means, sds = parameters(cells)
        mean = (means * shares).sum(axis=1)
        variance = ((sds**2 + (means - mean[:, None]) ** 2) * shares).sum(axis=1)
        return np.column_stack([mean, np.sqrt(variance)])


def parameters(cells: Floats) -> tuple[Floats, Floats]:
    """Means and standard deviations. A missing cell gets numbers that a share of zero cancels."""
    means, sds = (np.where(np.isnan(cells[..., k]), 1.0, cells[..., k]) for k in range(2))
    return means, sds


def log_densities(cells: Floats, y: Floats) -> Floats:
    """Rows x models. NaN where a cell is missing."""
    sds = cells[..., 1]
    z = ((y[:, None] - cells[..., 0]) / sds).clip(-1e50, 1e50)
    return np.asarray(-z * z / 2 - np.log(sds) - np.log(2 * np.pi) / 2)


NORMAL = Normal("normal", "normal distribution", "A mean or an sd is finite, and within 1e100.")
