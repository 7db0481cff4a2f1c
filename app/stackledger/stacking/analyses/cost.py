"""A guess at the seconds that one fit takes.

It only sizes pieces of work. It comes from the shape of the problem and never from a clock, so that
every process divides an analysis in the same way.
"""

from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.per_group import FOLDS, MOST_LEVELS, SHRINKAGES
from stackledger.stacking.options import Options

# A fixed cost, and a cost for each cell.
SECONDS = {
    None: (5e-4, 6e-9),
    "squared": (3e-4, 8e-9),
    "absolute": (4e-3, 5e-7),
    "pinball": (4e-3, 5e-7),
    "poisson": (2e-3, 6e-8),
    "gamma": (8e-3, 2e-7),
}


def fit_seconds(data: Dataset, options: Options) -> float:
    n_rows, n_models = data.n_rows, len(data.models)
    if options.method != "stacking":
        return 1e-4 + 3e-9 * n_rows * (n_models + (options.replicates or 0))
    fixed, per_cell = SECONDS[options.loss]
    if options.by is not None and data.groups is not None:
        solves = FOLDS * len(SHRINKAGES) if options.shrinkage is None else 2
        fixed *= solves * min(len(data.groups.names), MOST_LEVELS)
        per_cell *= solves
    return fixed + per_cell * n_rows * n_models * (1 + n_models / 200)
