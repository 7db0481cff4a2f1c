"""The four constraints on the weights of predictions, and their optimality conditions."""

from dataclasses import dataclass

import numpy as np

from stackledger.stacking.arrays import Floats


@dataclass(frozen=True)
class Constraint:
    nonnegative: bool
    total: float | None

    def reduced_gradient(self, weights: Floats, gradient: Floats, sizes: Floats) -> Floats:
        """The gradient less the total's multiplier: zero for a free weight at the optimum.

        `sizes` is the scale of each entry, and so of its rounding: the smallest is trusted most.
        """
        if self.total is None:
            return gradient
        free = np.flatnonzero(weights > 0) if self.nonnegative else np.arange(len(weights))
        reduced: Floats = gradient - gradient[free[sizes[free].argmin()]]
        return reduced

    def residual(self, weights: Floats, gradient: Floats, sizes: Floats) -> float:
        """The largest violation of the KKT conditions of a minimum, relative to `sizes`."""
        reduced = self.reduced_gradient(weights, gradient, sizes)
        at_bound = (weights == 0) & self.nonnegative
        violation = np.where(at_bound, -reduced, np.abs(reduced)).clip(0)
        if self.total is not None:
            sizes = np.maximum(sizes, sizes[~at_bound].min())
        return float((violation / np.maximum(sizes, np.finfo(float).tiny)).max())


CONSTRAINTS = {
    "simplex": Constraint(True, 1.0),
    "nonnegative": Constraint(True, None),
    "sum_to": Constraint(False, 1.0),
    "none": Constraint(False, None),
}
