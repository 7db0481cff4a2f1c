"""Missing forecasts: one renormalisation in fitting, evaluation and use."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from stackledger.errors import InvalidInputError
from stackledger.stacking import Stack, evaluate, fit_and_diagnose, resolve_analysis, run_analysis
from stackledger.stacking.diagnostics.wrong_scale import strong_evidence
from stackledger.stacking.predicting.combining import forecast
from tests.stacking.cases import (
    classes,
    codes,
    comparison,
    dataset,
    diagnosed,
    distributions,
    evaluated,
    fitted,
    labels,
    options_for,
    random_classes,
    random_normals,
    random_predictions,
    random_scores,
    with_missing,
)

NAN = np.nan
RULES = [
    ("scores", "log"),
    ("predictions", "squared"),
    ("predictions", "poisson"),
    ("probabilities", "log"),
    ("probabilities", "brier"),
    ("quantiles", "wis"),
    ("normal", "log"),
    ("normal", "crps"),
    ("draws", "crps"),
]


def complete(kind, n_rows=30, seed=5):
    groups = labels(np.arange(n_rows) % 2)
    if kind == "scores":
        return dataset(random_scores(seed, n_rows, 3), groups=groups)
    if kind == "predictions":
        values, y = random_predictions(seed, n_rows, 3)
        return dataset(values, y=y, groups=groups)
    if kind == "probabilities":
        return classes(*random_classes(seed, n_rows, 3), groups=groups)
    return distributions(kind, *random_normals(seed, n_rows, 3), groups=groups)


@pytest.mark.parametrize(("kind", "loss"), RULES)
def test_each_row_is_pooled_as_if_only_its_own_models_existed(kind, loss):
    data, weights = with_missing(complete(kind, 12), 0.4), np.array([0.7, 0.3, 0.0])
    rule = options_for(data, loss=loss).rule
    scores = rule.row_scores(data, forecast(Stack(data.by_model(weights)), data))
    for row, present in enumerate(data.present):
        own = data.take_rows(np.array([row])).take_models(np.array(data.models)[present].tolist())
        shares = weights[present] if weights[present].any() else np.ones(present.sum())
        alone = Stack(own.by_model(shares / shares.sum())).combine(replace(own, has_missing=False))
        assert scores[row] == pytest.approx(rule.row_scores(own, alone).item())


@pytest.mark.parametrize(("kind", "loss"), RULES)
def test_a_general_search_finds_no_better_weights(kind, loss):
    data = with_missing(complete(kind))
    recipe = options_for(data, method="stacking", loss=loss)
    (result, report), rule = fit_and_diagnose(data, recipe), recipe.rule

    def total(weights):
        """In nats, with the prior's six imagined rows."""
        loss = -rule.sign * rule.row_scores(data, Stack(data.by_model(weights)).combine(data)).sum()
        nats = loss if rule.name == "log" else data.n_rows / 2 * np.log(loss)
        return nats - 6 * np.log(data.present.mean(axis=0) @ weights)

    def by_logits(logits):
        return total(softmax(np.append(logits, 0)))

    search = minimize(by_logits, np.zeros(2), method="Powell", options={"maxfev": 100})
    assert total(np.array([*result.weights.values()])) <= search.fun + 1e-4
    assert result.certificate is None
    assert "no certificate" in codes(report)["missing-forecasts"]
    tested = evaluate(data, result.stack, rule, fit_models=data.models, best_model="m0")
    assert tested.score == pytest.approx(result.objective)
    assert "NaN" not in json.dumps([asdict(result), asdict(report), asdict(tested)])


@pytest.mark.parametrize(
    ("kind", "requested"),
    [
        ("probabilities", {}),
        ("scores", {"prior": 2}),
        ("scores", {"by": "site", "shrinkage": 5}),
        ("predictions", {"method": "median"}),
        ("quantiles", {"method": "median"}),
        ("draws", {"method": "auto"}),
        ("normal", {"method": "best"}),
    ],
    ids=str,
)
def test_other_methods_forecast_every_row(kind, requested):
    data = with_missing(complete(kind))
    result, report = fit_and_diagnose(data, options_for(data, **requested))
    assert evaluated(data, data, **requested).score == pytest.approx(result.objective)
    assert "NaN" not in json.dumps([asdict(result), asdict(report)])


def test_the_flag_alone_changes_nothing():
    data = complete("quantiles")
    assert fitted(replace(data, has_missing=True)) == fitted(data)


def test_the_median_is_of_those_present():
    data = dataset([[1, NAN, 5], [NAN, 2, NAN], [9, 1, 4]], y=[0, 0, 0], has_missing=True)
    assert fitted(data, method="median").stack.combine(data).tolist() == [3, 2, 4]


def test_a_model_that_never_forecasts_gets_nothing():
    data = complete("predictions")
    values = data.values.copy()
    values[:, 0] = NAN
    gappy = replace(data, values=values, has_missing=True)
    without = fitted(data.take_models(["m1", "m2"]))
    assert fitted(gappy).weights == pytest.approx({"m0": 0, **without.weights})
    assert fitted(gappy, method="best").weights["m0"] == 0
    assert comparison(evaluated(gappy, gappy), "m0").n_rows == 0


def test_skipping_hard_rows_or_luck_on_one_does_not_make_a_model_best():
    sizes = np.repeat([1.0, 10.0], 10)
    errors = np.outer(sizes, [1.0, 1.1, 1.2, 1.3])
    errors[10:, 1], errors[1:, 3], errors[0, 3] = NAN, NAN, 0.0
    data = dataset(errors, y=np.zeros(20), has_missing=True)
    report = diagnosed(data)
    assert report.best_model == "m0"
    assert report.baselines.models["m0"] == pytest.approx(sizes @ sizes)
    assert report.missing == {"m0": 0, "m1": 10, "m2": 0, "m3": 19}


def noisy(seed, n_rows, spreads):
    generator = np.random.default_rng(seed)
    y = generator.normal(size=n_rows)
    return y[:, None] + generator.normal(size=(n_rows, len(spreads))) * spreads, y


@pytest.mark.parametrize("worst", [3, 3000])
@pytest.mark.parametrize("skipped", [45, 200])
def test_a_clear_leader_leads_although_it_skips(skipped, worst):
    values, y = noisy(1, 300, [0.1, 0.7, worst])
    values[:skipped, 0] = NAN
    report = diagnosed(dataset(values, y=y, has_missing=True))
    assert report.ranking == ["m0", "m1", "m2"]
    assert report.baselines.models["m0"] > 0


@pytest.mark.parametrize("n_lucky", [1, 2, 5])
def test_luck_on_a_few_rows_does_not_beat_the_only_rival(n_lucky):
    errors = np.c_[np.ones(50), np.where(np.arange(50) < n_lucky, 0.0, NAN)]
    assert diagnosed(dataset(errors, y=np.zeros(50), has_missing=True)).best_model == "m0"


def test_a_lead_on_hard_rows_gives_no_negative_loss_on_easy_ones():
    errors = np.repeat([[1, 10], [NAN, 0.5]], 50, axis=0)
    totals = diagnosed(dataset(errors, y=np.zeros(100), has_missing=True)).baselines.models
    assert totals["m0"] == pytest.approx(50 + 50 * 0.25)


def test_the_method_best_falls_back_on_the_next_best():
    values, y = noisy(1, 100, [3, 0.1, 0.7])
    values[:15, 1] = NAN
    data = dataset(values, y=y, has_missing=True)
    expected = np.r_[values[:15, 2], values[15:, 1]]
    assert fitted(data, method="best").stack.combine(data) == pytest.approx(expected)


def test_two_rows_earn_little_weight_and_forty_earn_much():
    def weight(seed, spread, n_forecast):
        values, y = noisy(seed, 200, [0.5, 0.6, spread])
        values[n_forecast:, 2] = NAN
        return fitted(dataset(values, y=y, has_missing=True)).weights["m2"]

    assert max(weight(seed, 0.8, 2) for seed in range(20)) < 1 / 3
    assert weight(0, 0.1, 40) > 0.7


def test_one_missing_cell_leaves_the_weights_as_they_were():
    values, y = noisy(0, 400, [0.5, 0.6, 0.8])
    whole = fitted(dataset(values.copy(), y=y)).weights
    values[0, 0] = NAN
    assert fitted(dataset(values, y=y, has_missing=True)).weights == pytest.approx(whole, abs=0.005)


def test_a_refit_from_the_whole_fit_agrees_with_a_fresh_one():
    data = with_missing(complete("quantiles", 60))
    recipe, factors = options_for(data), np.random.default_rng(0).poisson(1.0, (3, 60)) * 1.0
    fresh = [recipe.solve(data.reweighted(line)).weights for line in factors]
    refitted = recipe.method.refitter(data, recipe.rule)(factors)
    assert refitted == pytest.approx(np.array(fresh), abs=0.01)


def test_the_best_model_is_compared_on_its_own_rows_and_the_verdict_says_so():
    data = dataset([[1, 2, 6], [NAN, 2, 4], [3, 1, 2]], y=[0, 0, 0], has_missing=True)
    stack, rule = Stack({"m0": 0.5, "m1": 0.5, "m2": 0.0}), options_for(data).rule
    result = evaluate(data, stack, rule, fit_models=data.models, best_model="m0")
    for each in (comparison(result, "m0"), comparison(result, "best")):
        assert (each.n_rows, each.difference) == (2, pytest.approx(1.5**2 + 4 - (1 + 9)))
    assert "minus m0, on the 2 of 3 rows that it forecast, is -3.75" in result.verdict


@pytest.mark.parametrize(
    ("kind", "requested", "said"),
    [
        ("scores", {"method": "pseudo_bma"}, "needs every forecast"),
        ("probabilities", {"method": "log_pool"}, "needs every forecast"),
        ("predictions", {"constraint": "none"}, "simplex"),
        ("predictions", {"intercept": True}, "simplex"),
        ("predictions", {"method": "fixed", "weights": {"m0": 2}}, "sum to 1"),
        ("quantiles", {"covariates": ["x"]}, "needs every forecast"),
    ],
    ids=str,
)
def test_what_cannot_be_renormalised_is_refused(kind, requested, said):
    with pytest.raises(InvalidInputError, match=said):
        fitted(with_missing(complete(kind)), **requested)


def test_a_fit_that_needs_every_forecast_refuses_to_do_without():
    data = complete("probabilities")
    with pytest.raises(InvalidInputError, match="needs all of its models"):
        forecast(fitted(data, method="log_pool").stack, with_missing(data))


def test_a_row_with_no_forecast_is_refused_and_not_located_in_a_test_set():
    data = dataset([[1, 2], [NAN, NAN]], y=[0, 0], has_missing=True)
    with pytest.raises(InvalidInputError, match="forecast for row 2"):
        fitted(data)
    with pytest.raises(InvalidInputError, match="In some rows"):
        evaluated(data.take_rows(np.array([0])), data)


def test_a_wrong_scale_is_still_noticed():
    assert "minus_log" in strong_evidence(with_missing(dataset(1 - random_scores(0))))
    assert strong_evidence(with_missing(dataset(random_scores(0)))) is None


@pytest.mark.parametrize("analysis", ["bootstrap", "influence", "drop_model", "cross_validation"])
def test_the_analyses_run(analysis):
    data = with_missing(complete("scores", 10))
    recipe = options_for(data)
    asked = {"bootstrap": {"replicates": 5}, "cross_validation": {"folds": 2}}.get(analysis, {})
    result = run_analysis(data, recipe, resolve_analysis(analysis, recipe, n_rows=10, **asked))
    assert "NaN" not in json.dumps(result)
