"""Weights that vary with covariates."""

import json
import math

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, logsumexp

from stackledger.errors import InvalidInputError
from stackledger.stacking import fit_and_diagnose
from stackledger.stacking.combiners.varying import VaryingStack
from stackledger.stacking.dataset import as_columns
from tests.stacking.cases import dataset, fitted, labels, options_for

GENERATOR = np.random.default_rng(0)
X, NOISE = GENERATOR.uniform(-1, 1, (2, 600))
TRUTH = expit(6 * X)
SCORES = (
    -((GENERATOR.normal(np.where(GENERATOR.random(600) < TRUTH, 2, -2))[:, None] - [-2, 2, 9]) ** 2)
    / 2
)
VALUES = GENERATOR.uniform(2, 8, (600, 3))
Y = GENERATOR.normal((1 - TRUTH) * VALUES[:, 0] + TRUTH * VALUES[:, 1], 0.3)


def rows(values=VALUES, y=Y, **attributes):
    return dataset(values, y=y, columns=as_columns("attributes", attributes))


def new_rows(**attributes):
    column = next(iter(attributes.values()))
    return rows(np.ones((len(getattr(column, "codes", column)), 3)), None, **attributes)


def stack_of(data, **options):
    return fitted(data, covariates=list(data.attributes), **options).stack


@pytest.mark.parametrize("loss", ["log", "squared", "absolute", "gamma"])
def test_it_finds_the_true_weights_beside_idle_and_constant_covariates(loss):
    attributes = {"x": np.exp(9 * X), "noise": NOISE, "constant": np.ones(600)}
    data = rows(SCORES, None, **attributes) if loss == "log" else rows(**attributes)
    stack = stack_of(data, loss=loss, shrinkage=None if loss == "log" else 1)
    weights = stack.weights_at(data)
    assert np.abs(weights[:, 1] - TRUTH).mean() < 0.06
    assert weights.sum(axis=1) == pytest.approx(1)
    assert stack.weights == fitted(data, loss=loss).weights
    wanted = logsumexp(SCORES, 1, weights) if loss == "log" else (weights * VALUES).sum(axis=1)
    assert stack.combine(data.take_models(["m2", "m0", "m1"])) == pytest.approx(wanted)


def test_it_is_plain_json_repeatable_and_uncertified():
    data = rows(x=X, site=labels(np.arange(600) % 3))
    options = options_for(data, covariates=["x", "site", "x"], shrinkage=1)
    result, _ = fit_and_diagnose(data, options)
    assert result.certificate is None
    assert result.stack == stack_of(data, shrinkage=1)
    stored = json.loads(json.dumps(result.stack.stored(), allow_nan=False))
    assert stored.pop("type") == "varying"
    assert VaryingStack(**stored) == result.stack
    assert options.method.needed_attributes == result.stack.needed_attributes == ("site", "x")
    assert "x" not in result.stack.known_levels
    assert result.stack.known_levels == {"site": ["0", "1", "2"]}


def test_without_shrinkage_each_level_has_its_own_optimum():
    sides = X > 0
    stack = stack_of(rows(SCORES[:, :2], None, side=labels(sides)), shrinkage=0)
    for side, weight in zip((False, True), stack.curves()["side"].weights["m1"], strict=True):
        own = SCORES[sides == side, :2]
        best = minimize_scalar(
            lambda w, own=own: -logsumexp(own, 1, [1 - w, w]).sum(), bounds=(0, 1)
        )
        assert weight == pytest.approx(best.x, abs=1e-4)


def test_a_model_without_pooled_weight_takes_over_where_it_is_best():
    values = (
        Y[:, None] + np.c_[NOISE, NOISE[::-1], np.where(X > 0.6, 0, 30 * (NOISE + NOISE[::-1]))]
    )
    data = rows(values, x=X)
    stack = stack_of(data)
    assert stack.weights["m2"] == 0
    assert "m2" in stack.needed_models
    assert stack.weights_at(data)[X > 0.7, 2].min() > 0.9


def test_a_wild_model_and_the_units_of_y_and_of_the_row_weights_change_nothing():
    data = rows(VALUES * [1e-6, 1e-6, 1e3], Y * 1e-6, x=X).reweighted(np.full(600, 1e9))
    assert np.abs(stack_of(data).weights_at(data)[:, 1] - TRUTH).mean() < 0.03


def test_whole_row_weights_equal_repeated_rows_in_any_order():
    data, counts = rows(x=X), np.arange(600) % 3
    copies = np.random.default_rng(0).permutation(np.repeat(np.arange(600), counts))
    first, second = (
        stack_of(d, shrinkage=2) for d in (data.reweighted(counts), data.take_rows(copies))
    )
    assert first.weights_at(data) == pytest.approx(second.weights_at(data), abs=1e-4)


@pytest.mark.parametrize(
    "data",
    [
        rows(noise=NOISE),
        rows(constant=np.ones(600), missing=np.full(600, np.nan)),
        rows(x=X).take_rows(np.arange(1)),
        rows(x=X).take_rows(np.arange(2)),
        rows(x=X).take_models(["m0"]),
        rows(VALUES, VALUES[:, 0], x=X),
        rows(x=X).with_columns({"clusters": labels(np.zeros(600))}),
    ],
    ids=["noise", "constant", "one row", "two rows", "one model", "exact", "one subject"],
)
def test_with_nothing_to_learn_the_weights_are_the_pooled_ones(data):
    stack = stack_of(data)
    assert stack.shrinkage == math.inf
    assert stack.combine(data) == pytest.approx(fitted(data).stack.combine(data), rel=1e-12)


def test_a_covariate_that_only_identifies_subjects_is_not_learned_from():
    subject = np.arange(600) // 50
    data = rows(VALUES, VALUES[np.arange(600), subject % 2] + NOISE, who=labels(subject))
    assert np.ptp(stack_of(data).weights_at(data)[:, 0]) > 0.8
    by_subject = stack_of(data.with_columns({"clusters": labels(subject)}))
    assert np.ptp(by_subject.weights_at(data)[:, 0]) < 0.4


def test_rows_outside_what_the_fit_saw():
    stack = stack_of(rows(x=X), shrinkage=1)
    new = new_rows(x=np.array([-7, X.min(), X.max(), 7, np.nan]))
    below, least, most, above, missing = stack.weights_at(new).tolist()
    assert (below, above, missing) == (least, most, list(stack.weights.values()))
    assert stack.rows_outside(new) == {"x": 3}
    curve = stack.curves()["x"]
    assert stack.weights_at(new_rows(x=np.array(curve.at)))[:, 1] == pytest.approx(
        curve.weights["m1"]
    )

    stack = stack_of(rows(x=X, site=labels(np.where(NOISE > 0, "a", "b"))), shrinkage=1)
    new = new_rows(x=np.full(3, 0.8), site=labels(["new", "b", "a"]))
    assert stack.rows_outside(new) == {"site": 1, "x": 0}
    assert stack.weights_at(new)[0, 1] > 0.9


def test_a_missing_number_is_a_level_of_its_own():
    missing = NOISE > 0.5
    stack = stack_of(
        rows(y=np.where(missing, VALUES[:, 2], Y), x=np.where(missing, np.nan, X)), shrinkage=1
    )
    new = new_rows(x=np.array([-0.9, 0.9, np.nan]))
    assert stack.weights_at(new) == pytest.approx(np.eye(3), abs=0.1)
    assert stack.rows_outside(new) == {"x": 0}
    assert stack.curves()["x"].at[-1] is None


@pytest.mark.parametrize(
    ("attributes", "options", "cause"),
    [
        ({"z": X}, {}, "vary with 'x'"),
        ({"x": np.full(600, np.inf)}, {}, "'x' must be finite"),
        ({"x": X}, {"by": "site"}, "name 'site' among the covariates"),
        ({"x": X}, {"constraint": "none"}, "on the simplex"),
        ({"x": X}, {"intercept": True}, "on the simplex"),
        ({"x": X}, {"method": "equal"}, "'covariates' would be ignored"),
    ],
)
def test_bad_requests(attributes, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        fitted(rows(**attributes), covariates=["x"], **options)


def test_bad_columns():
    with pytest.raises(InvalidInputError, match="knows 'x' as numbers"):
        stack_of(rows(x=X), shrinkage=math.inf).combine(rows(x=labels(X)))
    many = rows(np.ones((1001, 2)), None, x=labels(range(1001)))
    with pytest.raises(InvalidInputError, match="1,001 levels"):
        stack_of(many)


def test_no_covariates_are_the_options_of_a_plain_fit():
    plain = options_for(rows()).stored()
    assert options_for(rows(), covariates=[]).stored() == plain
    assert (plain["by"], plain["covariates"], plain["shrinkage"]) == (None, None, None)
