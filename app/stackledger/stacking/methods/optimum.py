"""One vector of weights for all rows, by the solver that suits the data."""

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import shared_among_copies
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.scoring_rules.rule import ScoringRule, Terms
from stackledger.stacking.solvers.renormalised import FINE, ROUGH, RenormalisedProblem


def optimise(
    data: Dataset, rule: ScoringRule, terms: Terms, near: Floats | None = None
) -> Solution:
    """With the weights of a like problem as `near`, one local search does for several."""
    if data.present is None:
        optimum = rule.solve(data, terms)
        stack = Stack(data.by_model(optimum.weights), optimum.intercept)
        return Solution(stack, optimum.certificate, optimum)
    if terms != Terms(prior=terms.prior):
        raise InvalidInputError(
            "Some forecasts are missing, and only weights on the simplex can be renormalised. "
            "Leave out `constraint`, `total`, `intercept` and `ridge`."
        )
    # A model that never forecasts has earned no weight.
    is_seen = data.mass @ data.present > 0
    seen = [model for model, flag in zip(data.models, is_seen, strict=True) if flag]
    own = data.only_rows(data.mass > 0).take_models(seen)
    if own.present is None:
        solution = optimise(own, rule, terms)
        weights, certificate = solution.weights, solution.certificate
    else:
        linear, simpler = rule.linearised(own)
        if near is not None and near[is_seen].any():
            favourites, least_gain = near[None, is_seen] / near[is_seen].sum(), ROUGH
        else:
            ranking, least_gain = simpler.ranking(linear, simpler.model_totals(linear)), FINE
            favourites = np.vstack([np.full(len(seen), 1 / len(seen)), np.eye(len(seen))[ranking]])
        found = RenormalisedProblem(linear, simpler, terms.prior).solve(favourites, least_gain)
        weights, certificate = shared_among_copies(found, own), None
    everyone = np.zeros(len(data.models))
    everyone[is_seen] = weights
    return Solution(Stack(data.by_model(everyone)), certificate)
