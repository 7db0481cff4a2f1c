"""The array types that the mathematics passes around, and picking from long arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stackledger.errors import InvalidInputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Forecast: TypeAlias = Floats | Any
"""A cell for each row, or a `Mixture` for a kind that `is_mixed`. A rule takes either."""


def as_floats(values: ArrayLike, what: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInputError(f"{what} must hold numbers, in rows of equal length.") from error


def largest(values: Floats, count: int) -> Indices:
    """The positions of the `count` largest values, largest first; ties go to the earliest."""
    if len(values) > 64 * count:
        # The threshold of a sample is reached by at least `count` values, and rarely by many more.
        threshold = np.partition(values[::16], -count)[-count]
        chosen = np.flatnonzero(values > threshold)
        if len(chosen) < count:
            chosen = np.append(chosen, np.flatnonzero(values == threshold)[:count])
    else:
        chosen = np.arange(len(values))
    return chosen[np.argsort(-values[chosen], kind="stable")[:count]]


def evenly_spread(length: int, count: int) -> Indices:
    """About `count` positions, or all. Golden-ratio steps follow no cycle that rows may have."""
    if length <= count:
        return np.arange(length)
    fractions = np.arange(count) * 0.6180339887498949 % 1
    return np.unique((fractions * length).astype(np.intp))


def median_of_present(values: Floats, axis: int) -> Floats:
    """NaN is passed over. `np.nanmedian` is many times slower on short lines."""
    ordered = np.sort(np.moveaxis(values, axis, -1))
    count = (~np.isnan(ordered)).sum(axis=-1, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, -1) for at in ((count - 1) // 2, count // 2))
    return np.asarray((low + high)[..., 0] / 2)
