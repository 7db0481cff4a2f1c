"""Weights that the caller declares. A model left unnamed gets zero."""

import math
from dataclasses import replace

from stackledger.errors import InvalidInputError
from stackledger.stacking.methods.method import Method
from stackledger.stacking.options import Options, Request


def resolve(request: Request, options: Options, models: tuple[str, ...]) -> Options:
    if options.loss is not None:
        weights = request.per_model("weights", models, "a finite number", math.isfinite, absent=0)
        return replace(options, weights=weights)
    weights = request.per_model(
        "weights", models, "a number from 0 to 1", lambda weight: 0 <= weight <= 1, absent=0
    )
    total = math.fsum(weights.values())
    if abs(total - 1) > 1e-6:
        raise InvalidInputError(
            f"The weights of a mixture must sum to 1, and these sum to {total:.7g}. Rescale them."
        )
    if abs(total - 1) > 1e-12:
        weights = {model: weight / total for model, weight in weights.items()}
    return replace(options, weights=weights)


def declare(options: Options) -> dict[str, float]:
    assert options.weights is not None
    return dict(options.weights)


METHOD = Method("fixed", ("scores", "predictions"), declare=declare, resolve=resolve)
