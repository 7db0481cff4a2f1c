"""What a way of weighting has to provide."""

from collections.abc import Callable
from dataclasses import dataclass

from stackledger.stacking.arrays import Floats
from stackledger.stacking.dataset import Dataset, Kind
from stackledger.stacking.log_scores import LogScoreOptimum
from stackledger.stacking.options import Options, Request
from stackledger.stacking.results import Certificate
from stackledger.stacking.solvers.least_squares import Triangle


@dataclass(frozen=True, eq=False)
class Solution:
    """Weights in column order.

    `optimum`, `triangle` and `gradient` (of the penalised loss) are work that diagnostics need not
    repeat.
    """

    weights: Floats
    certificate: Certificate | None = None
    intercept: float | None = None
    group_weights: dict[str, Floats] | None = None
    shrinkage: float | None = None
    optimum: LogScoreOptimum | None = None
    triangle: Triangle | None = None
    gradient: Floats | None = None


def no_options(request: Request, options: Options, models: tuple[str, ...]) -> Options:
    return options


@dataclass(frozen=True)
class Method:
    """`resolve` adds the method's own options to those resolved so far.

    A method has either `solve`, which learns weights from data, or `declare`, which needs none.
    """

    name: str
    kinds: tuple[Kind, ...]
    solve: Callable[[Dataset, Options], Solution] | None = None
    declare: Callable[[Options], dict[str, float]] | None = None
    resolve: Callable[[Request, Options, tuple[str, ...]], Options] = no_options
