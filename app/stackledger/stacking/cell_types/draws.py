"""A model's predictive draws of the outcome. A cell with fewer than the most ends in NaN."""

from collections.abc import Sequence

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats, Mask
from stackledger.stacking.cell_types.mixture import Distributions

# A level that a sum of shares misses by rounding alone counts as reached.
ROUNDING = 1e-12


class Draws(Distributions):
    kind = working_scale = "draws"
    part_noun = "draw"

    def reduce(self, forecasts: Floats, y: Floats, parts: Sequence[str] = ()) -> Floats:
        """The mean."""
        drawn = ~np.isnan(forecasts)
        with np.errstate(invalid="ignore"):
            return np.asarray(forecasts.sum(axis=-1, where=drawn) / drawn.sum(axis=-1))

    def require_shape(self, values: Floats, parts: Sequence[str]) -> None:
        if values.shape[2:] != (len(parts),) or not parts:
            raise InvalidInputError("A cell of scale=draws is a list of one or more draws.")

    def gaps(self, absent: Mask) -> Mask:
        return absent[..., :-1] & ~absent[..., 1:]

    def ranks(self, cells: Floats, shares: Floats, x: Floats) -> Floats:
        each, at = shares / counts(cells), x[:, None, None]
        sides = ((side.sum(axis=2) * each).sum(axis=1) for side in (cells < at, cells <= at))
        return np.column_stack([*sides])

    def quantiles(self, cells: Floats, shares: Floats, levels: Floats) -> Floats:
        """The least draw at which each level is reached."""
        points, reached = staircase(cells, shares, np.zeros(len(cells)))
        wanted = (levels - ROUNDING).clip(ROUNDING)
        places = np.array([np.searchsorted(line, wanted) for line in reached], dtype=np.intp)
        places = places.reshape(len(cells), len(levels)).clip(max=points.shape[1] - 1)
        return np.take_along_axis(points, places, axis=1)

    def resolution(self, cells: Floats, shares: Floats) -> Floats:
        return np.asarray(1 / (1 + 1 / (shares**2 / counts(cells)).sum(axis=1)))

    def summary(self, cells: Floats, shares: Floats) -> Floats:
        return self.quantiles(cells, shares, (np.arange(cells.shape[2]) + 0.5) / cells.shape[2])


def counts(cells: Floats) -> Floats:
    """The draws in each cell; 1 in a missing one, so that it can divide."""
    return np.asarray(np.maximum(cells.shape[-1] - np.isnan(cells).sum(axis=-1), 1.0))


def staircase(cells: Floats, shares: Floats, origin: Floats) -> tuple[Floats, Floats]:
    """Each row's draws in order, measured from `origin`, and the mixture's probability up to each.

    The origin is among them, and so is a step of no height for each draw that a cell lacks.
    """
    n_rows, size = len(cells), cells.shape[1] * cells.shape[2]
    points, steps = np.zeros((2, n_rows, size + 1))
    points[:, :size] = (cells - origin[:, None, None]).reshape(n_rows, size)
    steps[:, :size] = np.repeat(shares / counts(cells), cells.shape[2], axis=1)
    lacking = np.isnan(points)
    points[lacking] = steps[lacking] = 0.0
    order = points.argsort(axis=1) + (size + 1) * np.arange(n_rows)[:, None]
    return points.take(order), steps.take(order).cumsum(axis=1)


DRAWS = Draws("draws", "predictive draws", "A draw is finite, and within 1e100.")
