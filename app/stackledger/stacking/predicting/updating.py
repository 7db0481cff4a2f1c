"""One subject's own weights, once some of its outcomes have been measured."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import scipy

from stackledger.errors import InvalidInputError
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.linear import Stack, Weights
from stackledger.stacking.combiners.varying import VaryingStack
from stackledger.stacking.predicting.columns import require_mixture
from stackledger.wording import listing

Pool = TypeVar("Pool", bound=Combiner)


def update_weights(pool: Pool, log_densities: Mapping[str, float]) -> Pool:
    """By Bayes' rule: each weight times the joint density that its model gave the measurements."""
    if not isinstance(pool, Stack | VaryingStack):
        raise InvalidInputError("This needs a fit whose forecast is a weighted sum of its models'.")
    if isinstance(pool, Stack):
        require_mixture(pool)
    if absent := [model for model in pool.needed_models if model not in log_densities]:
        raise InvalidInputError(f"`log_densities` lacks {listing(absent)}, which has weight.")
    if not all(log_densities[model] < np.inf for model in pool.needed_models):
        raise InvalidInputError("Each of `log_densities` must be a number below +inf.")

    def updated(weights: Weights) -> Weights:
        logs = [np.log(w) + log_densities[m] if w else -np.inf for m, w in weights.items()]
        if max(logs) == -np.inf:
            raise InvalidInputError("Every model with weight rules out these measurements.")
        return dict(zip(weights, scipy.special.softmax(logs).tolist(), strict=True))

    changed: dict[str, Any] = {"weights": updated(pool.weights)}
    if isinstance(pool, VaryingStack):
        changed["central_weights"] = updated(pool.central_weights)
    elif pool.levels:
        changed["group_weights"] = {level: updated(own) for level, own in pool.levels.items()}
    return replace(pool, **changed)
