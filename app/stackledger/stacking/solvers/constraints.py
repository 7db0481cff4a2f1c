"""The four constraints on the weights of predictions, and their optimality conditions."""

from dataclasses import dataclass

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.options import Options


@dataclass(frozen=True)
class Constraint:
    nonnegative: bool
    total: float | None

    @classmethod
    def of(cls, options: Options) -> "Constraint":
        """Methods that take no constraint, and scores, have weights on the simplex."""
        name = options.constraint or "simplex"
        return cls(name in ("simplex", "nonnegative"), 1.0 if name == "simplex" else options.total)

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
