"""Weights that follow from what the caller states."""

import math
from typing import Annotated, Self

import numpy as np
import scipy
from pydantic import Field, FiniteFloat

from stackledger.errors import InvalidInputError
from stackledger.stacking.methods.method import DeclaredMethod, per_model
from stackledger.stacking.scoring_rules.rule import ScoringRule


class Fixed(DeclaredMethod):
    name = "fixed"

    weights: dict[str, FiniteFloat] = Field(
        min_length=1, description="For method=fixed, by model. One left unnamed gets 0."
    )

    def under(self, rule: ScoringRule, models: tuple[str, ...]) -> Self:
        weights = per_model("weights", self.weights, models, absent=0.0)
        if rule.constraints == ("simplex",):
            if not all(0 <= weight <= 1 for weight in weights.values()):
                raise InvalidInputError("Each of the `weights` of a mixture is from 0 to 1.")
            total = math.fsum(weights.values())
            if abs(total - 1) > 1e-6:
                raise InvalidInputError(
                    f"The weights of a mixture must sum to 1, and these sum to {total:.7g}. "
                    "Rescale them."
                )
            if abs(total - 1) > 1e-12:
                weights = {model: weight / total for model, weight in weights.items()}
        return self.model_copy(update={"weights": weights})

    def declare(self) -> dict[str, float]:
        return dict(self.weights)


class Bma(DeclaredMethod):
    """Posterior model probabilities."""

    name, kinds = "bma", ("scores",)

    log_marginal_likelihoods: dict[str, Annotated[float, Field(lt=math.inf)]] = Field(
        min_length=1, description="For method=bma, by model."
    )
    model_priors: dict[str, Annotated[float, Field(ge=0, lt=1e300)]] | None = Field(
        default=None, description="For method=bma, by model. Else they are equal."
    )

    def under(self, rule: ScoringRule, models: tuple[str, ...]) -> Self:
        evidence = per_model("log_marginal_likelihoods", self.log_marginal_likelihoods, models)
        stated = dict.fromkeys(models, 1.0) if self.model_priors is None else self.model_priors
        priors = per_model("model_priors", stated, models)
        if not any(priors[model] > 0 and evidence[model] > -math.inf for model in models):
            raise InvalidInputError(
                "No model has both a positive prior and a finite log marginal likelihood. Give one."
            )
        total = math.fsum(priors.values())
        # Rounded, so that priors in the same proportions are the same request.
        priors = {model: float(f"{prior / total:.14g}") for model, prior in priors.items()}
        return self.model_copy(
            update={"log_marginal_likelihoods": evidence, "model_priors": priors}
        )

    def declare(self) -> dict[str, float]:
        evidence, priors = self.log_marginal_likelihoods, self.model_priors or {}
        with np.errstate(divide="ignore"):
            log_posterior = [evidence[model] + np.log(priors[model]) for model in evidence]
        return dict(zip(evidence, scipy.special.softmax(log_posterior).tolist(), strict=True))
