"""One set of checks that every method, loss and constraint must pass."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.optimize import minimize

from stackledger.stacking import (
    COMBINERS,
    SCORING_RULES,
    Stack,
    evaluate,
    fit_and_diagnose,
    resolve_options,
)
from stackledger.stacking.combiners import load_combiner
from stackledger.stacking.methods import METHODS
from tests.stacking.cases import (
    cells_of,
    classes,
    dataset,
    distributions,
    fitted,
    labels,
    options_for,
    random_classes,
    random_normals,
    random_predictions,
    random_scores,
    weights_of,
)

MODELS = ["m0", "m1", "m2", "m3", "m4"]
ON_SCORES = [
    {},
    {"prior": 2.5},
    {"by": "site", "shrinkage": 5},
    {"by": "site"},
    {"covariates": ["x"], "shrinkage": 1},
    {"method": "equal"},
    {"method": "best"},
    {"method": "pseudo_bma"},
    {"method": "pseudo_bma_plus", "replicates": 200, "seed": 3},
    {"method": "fixed", "weights": {"m0": 0.25, "m3": 0.75}},
    {"method": "bma", "log_marginal_likelihoods": dict(zip(MODELS, range(5), strict=True))},
    {"method": "auto"},
]
ON_PREDICTIONS = [
    *(
        {**loss, **constraint}
        for loss in (
            {"loss": "squared"},
            {"intercept": True},
            {"ridge": 3},
            {"loss": "absolute"},
            {"loss": "pinball", "quantile": 0.8},
            {"loss": "huber", "delta": 0.7},
        )
        for constraint in (
            {"constraint": "simplex"},
            {"constraint": "nonnegative"},
            {"constraint": "sum_to", "total": 1.3},
            {"constraint": "none"},
        )
    ),
    *(
        {"loss": loss, "constraint": constraint}
        for loss in ("poisson", "gamma")
        for constraint in ("simplex", "nonnegative")
    ),
    {"method": "equal"},
    {"method": "best", "loss": "absolute"},
    {"method": "fixed", "weights": {"m0": 0.25, "m3": 0.75}},
    {"by": "site"},
    {"by": "site", "intercept": True, "shrinkage": 5},
    {"covariates": ["x"], "shrinkage": 1},
    {"method": "meta"},
    {"method": "median"},
    {"method": "auto"},
]
ON_PROBABILITIES = [
    {"method": "stacking"},
    {"method": "stacking", "loss": "brier"},
    {"method": "equal"},
    {"method": "best"},
    {"method": "fixed", "weights": {"m0": 0.25, "m3": 0.75}},
    {"method": "log_pool", "floor": 0.001},
    {"method": "meta", "penalty": 2},
    {"method": "meta", "learner": "boosting"},
    {"method": "auto"},
]
ON_DISTRIBUTIONS = [
    {},
    {"method": "equal"},
    {"method": "best"},
    {"method": "fixed", "weights": {"m0": 0.25, "m3": 0.75}},
    {"method": "auto"},
]
BY_KIND = {
    "scores": ON_SCORES,
    "predictions": ON_PREDICTIONS,
    "probabilities": ON_PROBABILITIES,
    "quantiles": [*ON_DISTRIBUTIONS, {"method": "median"}],
    "normal": [*ON_DISTRIBUTIONS, {"loss": "crps"}],
    "draws": [*ON_DISTRIBUTIONS, {"by": "site", "shrinkage": 5}],
}
CASES = [(kind, asked) for kind, requests in BY_KIND.items() for asked in requests]
SOLVED = [(kind, asked) for kind, asked in CASES if asked.get("method", "stacking") == "stacking"]
UNPENALISED = [
    case for case in SOLVED if not {"prior", "by", "covariates", "ridge", "intercept"} & {*case[1]}
]


def data_of(kind):
    if kind in ("quantiles", "normal", "draws"):
        return distributions(kind, *random_normals(2, 60), groups=labels(np.arange(60) % 3))
    if kind == "probabilities":
        return classes(*random_classes(2, 60), groups=labels(np.arange(60) % 3))
    values, y = (random_scores(2, 60), None) if kind == "scores" else random_predictions(2, 60)
    return dataset(
        values, y=y, groups=labels(np.arange(60) % 3), columns={"attributes.x": np.arange(60.0)}
    )


@pytest.fixture(params=CASES, ids=lambda case: "-".join(map(str, [case[0], *case[1].values()])))
def case(request):
    kind, requested = request.param
    return data_of(kind), requested


def assert_same(first, second):
    assert first.weights == pytest.approx(second.weights, abs=1e-7)
    assert first.objective == pytest.approx(second.objective)
    assert first.intercept == pytest.approx(second.intercept)
    for level, weights in (first.group_weights or {}).items():
        assert weights == pytest.approx(second.group_weights[level], abs=1e-7)


def test_no_method_escapes_these_checks():
    covered = {(kind, requested.get("method", "stacking")) for kind, requested in CASES}
    assert covered == {(kind, method.name) for method in METHODS for kind in method.kinds}


def test_no_rule_escapes_these_checks():
    rules = {type(resolve_options(kind, MODELS, **asked).rule) for kind, asked in SOLVED}
    assert rules == set(SCORING_RULES)


def test_no_combiner_escapes_these_checks():
    tags = {fitted(data_of(kind), **asked).stack.tag for kind, asked in CASES}
    assert tags == set(COMBINERS)


@pytest.mark.parametrize(("kind", "requested"), UNPENALISED, ids=str)
def test_no_weights_score_better_than_the_solvers(kind, requested):
    """By the rule's own score, and a general optimiser that knows nothing else about the rule."""
    data = data_of(kind)
    recipe, ours = options_for(data, **requested), weights_of(data, **requested)
    rule, constraint = recipe.rule, recipe.method.terms.constraint

    def feasible(free):
        weights = np.abs(free) if constraint.nonnegative else free
        return weights if constraint.total is None else weights * constraint.total / weights.sum()

    def loss(free):
        combined = Stack(data.by_model(feasible(free))).combine(data)
        return -rule.sign * rule.row_scores(data, combined).sum()

    for start in (np.full(5, 0.2), ours + 0.01):
        search = minimize(loss, start, method="Nelder-Mead", options={"maxfev": 400})
        assert loss(ours) <= search.fun + 1e-8


def test_a_combiner_gives_the_same_forecasts_after_storage(case):
    data, requested = case
    combiner = fitted(data, **requested).stack
    restored = load_combiner(json.loads(json.dumps(combiner.stored())))
    assert restored == combiner
    assert (cells_of(restored.combine(data)) == cells_of(combiner.combine(data))).all()


def test_a_combiner_uses_only_the_models_that_it_says_it_needs(case):
    data, requested = case
    combiner = fitted(data, **requested).stack
    fewer = data.take_models(combiner.needed_models[::-1])
    assert cells_of(combiner.combine(fewer)) == pytest.approx(cells_of(combiner.combine(data)))


def test_constraints_are_met(case):
    data, requested = case
    result, constraint = fitted(data, **requested), requested.get("constraint", "simplex")
    method = requested.get("method", "stacking")
    assert (result.certificate is None) == (
        method not in ("stacking", "log_pool") or "covariates" in requested
    )
    assert bool(result.weights) != bool(result.why_no_weights)
    if data.kind != "scores" and method in ("log_pool", "meta", "auto", "median"):
        return
    for weights in (result.weights, *(result.group_weights or {}).values()):
        assert list(weights) == MODELS
        if constraint in ("simplex", "nonnegative"):
            assert min(weights.values()) >= 0
        if constraint in ("simplex", "sum_to"):
            assert sum(weights.values()) == pytest.approx(requested.get("total", 1), abs=1e-12)


def test_labels_follow_their_columns(case):
    data, requested = case
    assert_same(
        fitted(data, **requested),
        fitted(data.take_models(["m3", "m0", "m4", "m2", "m1"]), **requested),
    )


def test_row_order_is_irrelevant(case):
    data, requested = case
    shuffled = data.take_rows(np.random.default_rng(0).permutation(60))
    assert_same(fitted(data, **requested), fitted(shuffled, **requested))


def test_whole_row_weights_equal_repeated_rows(case):
    data, requested = case
    counts = np.random.default_rng(1).integers(0, 4, 60)
    if requested.get("method") in ("meta", "auto") and "penalty" not in requested:
        counts = counts.clip(0, 1)  # Copies of a row would fall into different folds.
    by_weight = fitted(data.with_columns({"row_weights": counts.astype(float)}), **requested)
    if "by" in requested:
        # Folds hold out whole rows, so copies of a row may choose another shrinkage.
        requested = requested | {"shrinkage": by_weight.stack.shrinkage}
    assert_same(by_weight, fitted(data.take_rows(np.repeat(np.arange(60), counts)), **requested))


def test_stored_options_reproduce_the_fit_and_all_results_are_json(case):
    data, requested = case
    options = options_for(data, **requested)
    restored = options_for(data, **json.loads(json.dumps(options.stored())))
    assert restored == options
    result, diagnostics = fit_and_diagnose(data, restored)
    assert result == fitted(data, **requested)
    evaluation = evaluate(
        data, result.stack, options.rule, fit_models=data.models, best_model=diagnostics.best_model
    )
    assert evaluation.score == pytest.approx(result.objective)
    assert "NaN" not in json.dumps([asdict(result), asdict(diagnostics), asdict(evaluation)])


def test_duplicate_columns(case):
    data, requested = case
    values = data.values.copy()
    values[:, 4] = values[:, 2]
    twinned = replace(data, values=values)
    result = fitted(twinned, **requested)
    assert np.isfinite(result.objective)
    if result.certificate is not None and result.weights:
        assert result.weights["m2"] == result.weights["m4"]
        if not {"prior", "ridge", "by"} & set(requested):
            alone = fitted(twinned.take_models(MODELS[:4]), **requested)
            assert result.objective == pytest.approx(alone.objective)


@pytest.mark.parametrize("unit", [1e7, 1e-7])
def test_the_unit_of_the_outcome_is_irrelevant(case, unit):
    data, requested = case
    if data.kind == "probabilities":
        return  # A class has no unit.
    if data.y is None:
        rescaled = replace(data, values=data.values - np.log(unit))
    else:
        rescaled = replace(data, values=data.values * unit).with_columns({"y": data.y * unit})
    wanted = fitted(data, **requested).weights
    if "delta" in requested:
        requested = requested | {"delta": requested["delta"] * unit}
    assert fitted(rescaled, **requested).weights == pytest.approx(wanted, abs=1e-7)


@pytest.mark.parametrize("shape", [(1, 5), (2, 5), (60, 1)])
def test_the_smallest_matrices(case, shape):
    data, requested = case
    small = data.take_rows(np.arange(shape[0]))
    if requested.get("method") not in ("fixed", "bma"):
        small = small.take_models(MODELS[: shape[1]])
    result, diagnostics = fit_and_diagnose(small, options_for(small, **requested))
    assert "NaN" not in json.dumps([asdict(result), asdict(diagnostics)])
