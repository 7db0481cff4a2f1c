"""Between a declared scale and the one that the mathematics works on."""

import numpy as np
from numpy.typing import NDArray

from stackledger.schemas.common import Scale

Floats = NDArray[np.float64]


def to_working(values: Floats, scale: Scale) -> Floats:
    """Log densities for scores; predictions stay as they are."""
    if scale == "density":
        with np.errstate(divide="ignore"):
            return np.log(values)
    return values * -0.5 if scale == "minus_two_log" else values


def from_working(values: Floats, scale: Scale) -> Floats:
    if scale == "density":
        return np.exp(values)
    return values * -2.0 if scale == "minus_two_log" else values
