"""Posterior model probabilities, from marginal likelihoods and priors that the caller gives."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from stackledger.errors import InvalidInputError
from stackledger.stacking.methods.method import Method
from stackledger.stacking.options import Options, Request


def resolve(request: Request, options: Options, models: tuple[str, ...]) -> Options:
    evidence = request.per_model(
        "log_marginal_likelihoods", models, "a number below +inf", lambda value: value < math.inf
    )
    priors = request.per_model(
        "model_priors",
        models,
        "a finite, nonnegative number",
        lambda prior: 0 <= prior < 1e300,
        default=dict.fromkeys(models, 1.0),
    )
    if not any(priors[model] > 0 and evidence[model] > -math.inf for model in models):
        raise InvalidInputError(
            "No model has both a positive prior and a finite log marginal likelihood. Give one."
        )
    total = math.fsum(priors.values())
    # Rounded, so that priors in the same proportions are the same request.
    priors = {model: float(f"{prior / total:.14g}") for model, prior in priors.items()}
    return replace(options, log_marginal_likelihoods=evidence, model_priors=priors)


def declare(options: Options) -> dict[str, float]:
    evidence, priors = options.log_marginal_likelihoods, options.model_priors
    assert evidence is not None
    assert priors is not None
    with np.errstate(divide="ignore"):
        log_posterior = [evidence[model] + np.log(priors[model]) for model in evidence]
    return dict(zip(evidence, softmax(log_posterior).tolist(), strict=True))


METHOD = Method("bma", ("scores",), declare=declare, resolve=resolve)
