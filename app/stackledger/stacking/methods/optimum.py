"""One vector of weights for all rows, by the solver that suits the data."""

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.identical import shared_among_copies
from stackledger.stacking.methods.method import Solution
from stackledger.stacking.scoring_rules.rule import ScoringRule, Terms
from stackledger.stacking.solvers.renormalised import RenormalisedProblem


def optimise(data: Dataset, rule: ScoringRule, terms: Terms) -> Solution:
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
        gains = simpler.sign * simpler.model_totals(linear)
        ranking = sorted(range(len(seen)), key=lambda column: (-gains[column], seen[column]))
        found = RenormalisedProblem(linear, simpler, terms.prior).solve(ranking)
        weights, certificate = shared_among_copies(found, own), None
    everyone = np.zeros(len(data.models))
    everyone[is_seen] = weights
    return Solution(Stack(data.by_model(everyone)), certificate)
