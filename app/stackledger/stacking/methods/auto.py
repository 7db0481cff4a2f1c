"""`auto`: the combiners that apply to each kind of cell, blended by cross-validation."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from stackledger.stacking import progress
from stackledger.stacking.combiners.blend import Blend
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.linear import Stack
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.methods.baselines import Best, Equal
from stackledger.stacking.methods.class_stacking import StackedProbabilities
from stackledger.stacking.methods.log_pool import CALIBRATED, FLOORS, LogPooling
from stackledger.stacking.methods.meta import Meta, n_coefficients
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.methods.pseudo_bma import PseudoBma
from stackledger.stacking.methods.selection import Member, Selection
from stackledger.stacking.methods.stacking import StackedPredictions, StackedScores
from stackledger.stacking.scoring_rules.rule import ScoringRule
from stackledger.stacking.tuning import Folds, counted_rows, follow

# As if so many more units had been seen, of all classes alike. It costs that much log loss in all.
UNIFORM_UNITS = 0.1
# Trees cannot lead clearly on fewer rows, and take too long on more models x classes x classes.
FEWEST_BOOSTED_ROWS, MOST_BOOSTED_COEFFICIENTS = 200, 5000
BOOSTING = Meta(learner="boosting")
# Its exponents are nearly free, so that it can follow one model that is far ahead. Its intercepts
# are not, because a few rows of a rare class would decide them.
SHARP = LogPooling(floor=FLOORS[0], penalty=0.2, intercept_penalty=5.0)
# The roots tell small probabilities apart, and unlike logs need no floor.
LOGISTIC = Meta(penalty=1.0, square_roots=True)
# The linear pool's prior counts as so many rows, however many models share them.
PRIOR_ROWS = 3


class Auto(Method):
    name, gives_weights = "auto", False

    @abstractmethod
    def members(self, data: Dataset, rule: ScoringRule) -> dict[str, Member]:
        """By their labels. The first stands alone where there is too little to cross-validate."""

    def solve(self, data: Dataset, rule: ScoringRule) -> Solution:
        data = counted_rows(data, most_mean=1.0)
        members = self.members(data, rule)
        uniform = UNIFORM_UNITS / data.units.count if data.kind == "probabilities" else 0.0
        first = next(iter(members))
        shares, steps = {first: 1.0}, {first: 0}
        table = {"folds": 0, "combiners": [{"combiner": first, "share": 1.0}]}
        with progress.stage(0.0, 0.6):
            if Folds.suit(data):
                selection = Selection(Folds(data, self.seed), members, rule, uniform)
                if selection.eligible:
                    shares = selection.shares()
                    steps = {name: selection.trials[name].step for name in shares}
                    table = selection.table(shares)
        fitted = []
        for index, (name, step) in enumerate(steps.items()):
            with progress.stage(*(0.6 + 0.4 * done / len(steps) for done in (index, index + 1))):
                fitted.append(follow(members[name].path, data, step).combiner)
        return Solution(replace(_blended(fitted, [*shares.values()], uniform), selection=table))

    def seconds(self, data: Dataset, rule: ScoringRule) -> float:
        return 0.03 + 30 * rule.seconds[0] + (3e-6 + 30 * rule.seconds[1]) * data.values.size

    @classmethod
    def variants(cls, rule: ScoringRule) -> list[dict[str, Any]]:
        return [{}] if rule.kind == "probabilities" else []


class AutoScores(Auto):
    kinds = ("scores",)

    def members(self, data: Dataset, rule: ScoringRule) -> dict[str, Member]:
        methods = StackedScores(), StackedScores(prior=2.0), PseudoBma(), Equal(), Best()
        return _untuned(methods, rule)


class AutoPredictions(Auto):
    kinds = ("predictions",)

    def members(self, data: Dataset, rule: ScoringRule) -> dict[str, Member]:
        members = _untuned([*StackedPredictions.contenders(rule, 0), Equal(), Best()], rule)
        if rule.is_quadratic:
            return members | _meta_models(Meta(), data, rule)
        if "none" in rule.constraints:
            label = "stacking(constraint=none) with an intercept"
            members[label] = Member(partial(_with_constant_model, rule=rule))
        return members


class AutoProbabilities(Auto):
    """The members are not tuned, as that did worse on small tables and no better on large ones."""

    kinds = ("probabilities",)

    def members(self, data: Dataset, rule: ScoringRule) -> dict[str, Member]:
        prior = round(1 + PRIOR_ROWS / len(data.models), 2) if rule.name == "log" else 1.0
        pool = StackedProbabilities(prior=prior)
        linear_pool = {pool.label: Member(partial(_on_possible_rows, pool, rule=rule))}
        return (
            _untuned([CALIBRATED, SHARP], rule) | linear_pool | _meta_models(LOGISTIC, data, rule)
        )


def _untuned(methods: Sequence[Method], rule: ScoringRule) -> dict[str, Member]:
    def path(method: Method, data: Dataset) -> Iterator[Solution]:
        yield method.solve(data, rule)

    return {method.label: Member(partial(path, method)) for method in methods}


def _meta_models(linear: Meta, data: Dataset, rule: ScoringRule) -> dict[str, Member]:
    members = {linear.label: Member(partial(linear.path, rule=rule))}
    if data.n_rows >= FEWEST_BOOSTED_ROWS and n_coefficients(data) <= MOST_BOOSTED_COEFFICIENTS:
        members[BOOSTING.label] = Member(partial(BOOSTING.path, rule=rule), is_costly=True)
    return members


def _on_possible_rows(pool: Method, data: Dataset, rule: ScoringRule) -> Iterator[Solution]:
    """Where every model gives the observed class zero, all weights have the same log loss."""
    possible = data.reduced().values.max(axis=1) > 0
    if rule.name == "log" and possible.any():
        data = data.only_rows(possible)
    yield pool.solve(data, rule)


def _with_constant_model(data: Dataset, rule: ScoringRule) -> Iterator[Solution]:
    """An intercept, for a loss whose solver has none."""
    size, name = float(np.abs(data.outcomes).mean()) or 1.0, "\0constant"
    values = np.vstack([data.values.T, np.full(data.n_rows, size)]).T
    wider = replace(data, models=(*data.models, name), values=values)
    weights = dict(StackedPredictions(constraint="none").solve(wider, rule).combiner.weights)
    intercept = size * weights.pop(name)
    yield Solution(Stack(weights, intercept))


def _blended(members: list[Combiner], shares: list[float], uniform: float) -> Stack | Blend:
    """A linear pool of linear pools is one itself, and so has weights."""
    stacks = [member for member in members if isinstance(member, Stack)]
    if uniform or len(stacks) < len(members):
        stored = [member.stored() for member in members]
        return Blend({}, members=stored, shares=shares, uniform=uniform)
    weights = np.dot(shares, [[*stack.weights.values()] for stack in stacks]).tolist()
    intercept = float(np.dot(shares, [stack.intercept or 0.0 for stack in stacks]))
    return Stack(dict(zip(stacks[0].weights, weights, strict=True)), intercept or None)
