"""Evidence that weights are optimal."""

from dataclasses import dataclass
from typing import Literal

from stackledger.errors import NotCertifiedError

RELATIVE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Certificate:
    """Evidence of optimality, recomputed from the final weights.

    A `duality_gap` bounds the distance from the optimum in the objective's own units. A
    `kkt_residual` is the largest relative violation of the optimality conditions. Where the loss
    is not convex, they hold at every `local` optimum, and other weights may be better.
    """

    gap: float
    tolerance: float
    kind: Literal["duality_gap", "kkt_residual"]
    iterations: int
    scope: Literal["global", "local"] = "global"

    def __post_init__(self) -> None:
        if not self.gap <= self.tolerance:
            raise NotCertifiedError(
                f"The solver stopped with a {self.kind.replace('_', ' ')} of {self.gap:.3g}, above "
                f"the tolerance of {self.tolerance:.3g}. Look for columns or row weights of "
                "extreme size, or fit fewer models."
            )
