"""What a fit yields."""

from dataclasses import dataclass
from typing import Literal

from stackledger.errors import NotCertifiedError

RELATIVE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Certificate:
    """Evidence of optimality, recomputed from the final weights.

    A `duality_gap` bounds the distance from the optimum in the objective's own units. A
    `kkt_residual` is the largest relative violation of the optimality conditions.
    """

    gap: float
    tolerance: float
    kind: Literal["duality_gap", "kkt_residual"]
    iterations: int

    def __post_init__(self) -> None:
        if not self.gap <= self.tolerance:
            raise NotCertifiedError(
                f"The solver stopped with a {self.kind.replace('_', ' ')} of {self.gap:.3g}, above "
                f"the tolerance of {self.tolerance:.3g}. Look for columns or row weights of "
                "extreme size, or fit fewer models."
            )


@dataclass(frozen=True)
class Stack:
    """What is needed to use a fit."""

    weights: dict[str, float]
    intercept: float | None = None
    group_weights: dict[str, dict[str, float]] | None = None

    @property
    def needed_models(self) -> tuple[str, ...]:
        """The models that have weight, pooled or in any group."""
        vectors = [self.weights, *(self.group_weights or {}).values()]
        return tuple(model for model in self.weights if any(v.get(model) for v in vectors))

    def weights_for(self, group: str | None) -> dict[str, float]:
        """A level that the stacking set did not have gets the pooled weights."""
        if group is None or self.group_weights is None:
            return self.weights
        return self.group_weights.get(group, self.weights)


@dataclass(frozen=True)
class Fit:
    """`objective` is the summed log score or loss on the stacking set, without any penalty."""

    weights: dict[str, float]
    intercept: float | None
    group_weights: dict[str, dict[str, float]] | None
    shrinkage: float | None
    objective: float | None
    certificate: Certificate | None

    @property
    def stack(self) -> Stack:
        return Stack(self.weights, self.intercept, self.group_weights)
