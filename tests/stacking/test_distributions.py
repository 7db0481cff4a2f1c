"""Quantiles, normal distributions and draws, against scoringrules and general solvers."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import scoringrules
from scipy import optimize, sparse, stats

from stackledger.errors import InvalidInputError
from stackledger.stacking import Stack, explain, fit_and_diagnose, resolve_analysis, run_analysis
from stackledger.stacking.challenge import chance_of_gain
from stackledger.stacking.predicting.combining import forecast
from stackledger.stacking.solvers import crps
from tests.stacking.cases import (
    LEVELS,
    comparison,
    dataset,
    diagnosed,
    distributions,
    evaluated,
    fitted,
    labels,
    options_for,
    random_normals,
    random_scores,
    weights_of,
)

WEIGHTS = np.array([0.1, 0.0, 0.6, 0.3])
RULES = [("quantiles", "wis"), ("normal", "log"), ("normal", "crps"), ("draws", "crps")]


def case(kind, n_rows=40, seed=1, **columns):
    data = distributions(kind, *random_normals(seed, n_rows, 4), **columns)
    if kind != "draws":
        return data
    values = data.values.round(1)
    values[:, 2, 7:] = values[::2, 0, 10:] = np.nan
    return replace(data, values=values).with_columns({"y": data.y.round(1)})


def peer_scores(data, loss, weights):
    values, y = data.values, data.y
    if loss == "wis":
        pooled = np.einsum("imk,m->ik", values, weights)
        return scoringrules.crps_quantile(y, pooled, LEVELS)
    if data.kind == "normal":
        score = scoringrules.crps_mixnorm if loss == "crps" else scoringrules.logs_mixnorm
        return score(y, values[..., 0], values[..., 1], np.tile(weights, (len(y), 1)))
    drawn = ~np.isnan(values)
    mass = (drawn * weights[:, None] / drawn.sum(axis=2, keepdims=True)).reshape(len(y), -1)
    members = np.nan_to_num(values).reshape(len(y), -1)
    return scoringrules.crps_ensemble(y, members, ens_w=mass, estimator="nrg")


@pytest.mark.parametrize(("kind", "loss"), RULES)
def test_scores_agree_with_scoringrules(kind, loss):
    data = case(kind)
    rule, combined = options_for(data, loss=loss).rule, Stack(data.by_model(WEIGHTS)).combine(data)
    assert rule.row_scores(data, combined) == pytest.approx(peer_scores(data, loss, WEIGHTS))
    totals = [peer_scores(data, loss, corner).sum() for corner in np.eye(4)]
    assert rule.model_totals(data) == pytest.approx(totals)


@pytest.mark.parametrize(("kind", "loss"), RULES[1:])
def test_mixture_weights_agree_with_a_general_solver(kind, loss):
    data = case(kind)
    peer = optimize.minimize(
        lambda weights: peer_scores(data, loss, weights / weights.sum()).sum(),
        np.full(4, 0.25),
        method="SLSQP",
        bounds=[(0, 1)] * 4,
        constraints=optimize.LinearConstraint(np.ones(4), 1, 1),
        tol=1e-12,
    )
    assert weights_of(data, loss=loss) == pytest.approx(peer.x, abs=1e-4)


def least_wis(data):
    """The primal programme, with every term."""
    errors = (data.values - data.y[:, None, None]).transpose(0, 2, 1).reshape(-1, len(data.models))
    n_terms, n_models = errors.shape
    above, below = (np.outer(data.mass, cost).ravel() for cost in (1 - LEVELS, LEVELS))
    one = sparse.eye_array(n_terms)
    matrix = sparse.block_array([[errors, -one, one], [np.ones((1, n_models)), None, None]])
    cost, target = np.r_[np.zeros(n_models), above, below], np.r_[np.zeros(n_terms), 1]
    return optimize.linprog(cost, A_eq=matrix, b_eq=target).fun * 2 / len(LEVELS)


@pytest.mark.parametrize("twist", ["plain", "counts", "wild model", "row weights", "far from 0"])
def test_wis_is_that_of_the_whole_linear_programme(twist):
    data = case("quantiles", 150)
    values, y, mass = data.values.copy(), data.y, None
    if twist == "counts":
        values, y = values.round().clip(0), y.round().clip(0)
    elif twist == "wild model":
        values[:, 1] *= 1e6
    elif twist == "row weights":
        mass = np.random.default_rng(0).exponential(size=150) ** 3 * (np.arange(150) % 4 > 0)
    elif twist == "far from 0":
        values, y = values + 1e8, y + 1e8
    data = replace(data, values=values).with_columns({"y": y, "row_weights": mass})
    result = fitted(data)
    assert result.objective == pytest.approx(least_wis(data), rel=1e-7)
    assert (np.diff(result.stack.combine(data)) >= 0).all()


def test_draws_are_summed_alike_in_long_rows(monkeypatch):
    data = case("draws")
    whole = crps.draw_grams(data.values, data.y)
    monkeypatch.setattr(crps, "NUMBERS_AT_ONCE", 1000)
    assert crps.draw_grams(data.values, data.y) == pytest.approx(whole)


@pytest.mark.parametrize(("kind", "loss"), RULES)
def test_a_fit_reports_the_totals_of_scoringrules_and_can_be_challenged(kind, loss):
    data = case(kind, row_weights=np.arange(40.0) % 3)
    recipe = options_for(data, loss=loss)
    result, report = fit_and_diagnose(data, recipe)
    weights = [*result.weights.values()], [0.25] * 4, [0, 0, 1, 0]
    totals = [data.mass @ peer_scores(data, loss, np.array(each, float)) for each in weights]
    assert [result.objective, report.baselines.equal, report.baselines.models["m2"]] == (
        pytest.approx(totals)
    )
    ours, theirs = result.stack.combine(data), data.values[:, 2]
    assert chance_of_gain(data, recipe.rule, ours, theirs) < 0.5
    assert chance_of_gain(data, recipe.rule, theirs, ours) == 1


def test_the_parts_of_the_wis_add_up_and_the_median_is_compared():
    data = case("quantiles")
    result = evaluated(data, data)
    parts = [result.metrics[name] for name in ("dispersion", "overprediction", "underprediction")]
    assert min(parts) > 0
    assert sum(parts) == pytest.approx(result.mean_score)
    theirs = scoringrules.crps_quantile(data.y, np.median(data.values, axis=1), LEVELS).sum()
    assert comparison(result, "median").difference == pytest.approx(result.score - theirs)
    assert fitted(data, method="median").objective == pytest.approx(theirs)


def test_a_mixture_has_quantiles_and_one_cell_that_is_like_it():
    data = case("normal")
    mixture, means = Stack(data.by_model(WEIGHTS)).combine(data), data.values[..., 0]
    reached = stats.norm.cdf(mixture.quantiles(LEVELS).T[..., None], means, data.values[..., 1])
    assert pytest.approx(np.tile(LEVELS, (40, 1))) == (reached @ WEIGHTS).T
    variances = np.square(data.values).sum(axis=2) @ WEIGHTS - (means @ WEIGHTS) ** 2
    assert mixture.summary() == pytest.approx(np.c_[means @ WEIGHTS, np.sqrt(variances)])
    draws = dataset([[[3, 1, np.nan], [7, 8, 9]]], scale="draws", parts="123")
    mixture = forecast(Stack({"m0": 0.5, "m1": 0.5}), draws)
    assert mixture.quantiles([0.25, 0.3, 0.6, 0.99]).tolist() == [[1, 3, 7, 9]]
    assert mixture.ranks(np.array([3.0])).tolist() == [[0.25, 0.5]]
    assert mixture.values is draws.values


def test_a_fit_holds_new_data_to_its_levels_but_to_no_number_of_draws():
    more = distributions("draws", *random_normals(2, 5, 4), n_draws=30)
    assert fitted(case("draws")).stack.combine(more).summary().shape == (5, 30)
    data = case("quantiles")
    with pytest.raises(InvalidInputError, match=r"levels .* differ in .*0\.99"):
        fitted(data).stack.combine(replace(data, parts=(*data.parts[:-1], "0.99")))


@pytest.mark.parametrize(
    ("scale", "parts", "cell", "number"),
    [
        ("quantiles", ["0.1", "0.5", "0.9"], [1, 2, 9], 2),
        ("quantiles", ["0.4", "0.8"], [1, 5], 2),
        ("quantiles", ["0.8", "0.9"], [2, 5], 2),
        ("normal", ["mean", "sd"], [2, 5], 2),
        ("draws", "123", [1, 3, np.nan], 2),
    ],
)
def test_a_cell_reduces_without_outcomes(scale, parts, cell, number):
    reduced = dataset([[cell]], scale=scale, parts=parts).reduced()
    assert (reduced.scale, reduced.values.item()) == ("prediction", pytest.approx(number))


@pytest.mark.parametrize(
    ("kind", "part", "value", "said"),
    [
        ("quantiles", 3, -99, "level '0.5' is below its quantile at level 0.25"),
        ("quantiles", 6, np.nan, "level '0.95' is missing"),
        ("normal", 1, 0, "parameter 'sd' is zero or less"),
        ("normal", 0, np.nan, "parameter 'mean' is missing"),
        ("draws", 4, np.nan, "draw '5' is missing"),
    ],
)
def test_a_faulty_cell_is_named(kind, part, value, said):
    data = case(kind)
    values = data.values.copy()
    values[0, 0], values[1, 1] = np.nan, 1.0
    data.cell_type.check(values, data.models, "line {}".format, data.parts)
    values[5, 3, part] = value
    with pytest.raises(InvalidInputError, match=f"line 5, column 'm3', {said}"):
        data.cell_type.check(values, data.models, "line {}".format, data.parts)


@pytest.mark.parametrize(("kind", "loss"), RULES)
def test_weights_follow_an_attribute(kind, loss):
    normals, y = random_normals(3, 80, 2)
    site = np.arange(80) % 2
    normals[np.arange(80), site, 0] += 5
    data = distributions(
        kind, normals, y, groups=labels(site), columns={"attributes.x": 1.0 * site}
    )
    apart = fitted(data, loss=loss, by="site", shrinkage=0).group_weights["1"]
    assert apart == pytest.approx(fitted(data.only_rows(site == 1), loss=loss).weights, abs=1e-6)
    assert fitted(data, loss=loss, by="site").group_weights["1"]["m0"] > 0.8
    varying = fitted(data, loss=loss, covariates=["x"], shrinkage=0.1).stack
    assert varying.weights_at(data)[np.arange(80), site].max() < 0.2


@pytest.mark.parametrize(
    ("kind", "analysis"),
    [
        *product(
            ["quantiles", "draws"], ["bootstrap", "influence", "drop_model", "cross_validation"]
        )
    ],
)
def test_the_analyses_run(kind, analysis):
    data = case(kind, 12)
    recipe = options_for(data)
    asked = {"bootstrap": {"replicates": 5}, "cross_validation": {"folds": 2}}.get(analysis, {})
    result = run_analysis(data, recipe, resolve_analysis(analysis, recipe, n_rows=12, **asked))
    if analysis == "cross_validation":
        equal = peer_scores(data, recipe.rule.name, np.full(4, 0.25)).sum()
        assert result["methods"]["equal"]["score"] == pytest.approx(equal)
    else:
        found = result.get("weights") or {m: each["weight"] for m, each in result["models"].items()}
        assert found == pytest.approx(fitted(data).weights)


@pytest.mark.parametrize("loss", ["log", "crps"])
def test_auto_reports_in_the_direction_of_the_loss(loss):
    data = case("normal")
    table = fitted(data, method="auto", loss=loss).stack.selection
    equal = next(line for line in table["combiners"] if line["combiner"] == "equal")
    assert equal["mean_score"] == pytest.approx(peer_scores(data, loss, np.full(4, 0.25)).mean())
    assert equal["difference"] == pytest.approx(equal["mean_score"] - table["mean_score"])


def test_quantiles_have_contributions_and_mixtures_none():
    data = case("quantiles")
    stack = fitted(data).stack
    found = explain(stack, data)
    assert found.base + found.contributions.sum(axis=1) == pytest.approx(stack.combine(data))
    with pytest.raises(InvalidInputError, match="mixture"):
        explain(fitted(case("normal")).stack, case("normal"))


def test_contributions_per_record_divide_by_each_subjects_records():
    subjects = np.repeat(np.arange(4), [1, 2, 3, 14])
    by_rows = dataset(random_scores(0, 20), clusters=labels(subjects))
    by_counts = dataset(random_scores(0, 4), record_counts=np.array([1.0, 2, 3, 14]))
    for data in (by_rows, by_counts):
        report = diagnosed(data, method="equal")
        whole, each = (
            [c.difference for c in sorted(found.largest, key=lambda c: c.unit)]
            for found in (report.contributions, report.contributions_per_record)
        )
        assert np.divide(whole, each) == pytest.approx([1, 2, 3, 14])
    assert diagnosed(dataset(random_scores(0, 20))).contributions_per_record is None
