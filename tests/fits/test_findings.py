"""One scenario for each finding of a fit, with the facts in its message worked out by hand."""

import re

import numpy as np
import pytest

from tests.harness import scores
from tests.reference import ROOT
from tests.warning_codes import codes, codes_in_source, codes_with_a_scenario, message_of


def upload(api, columns, scale="density", **fields):
    values = np.array(list(columns.values()), float).T
    return api.upload(values, models=list(columns), scale=scale, **fields)


def specialists(n_rows, n_models):
    """Each model is the best on its own share of the rows, so all of them are needed."""
    is_own_row = np.arange(n_rows)[:, None] % n_models == np.arange(n_models)
    return scores(1, n_rows, n_models) + 3 * is_own_row - 3


def test_every_finding_has_a_scenario():
    in_source = codes_in_source("stacking") | codes_in_source("domain.fits")
    files = (*ROOT.glob("tests/fits/test_*.py"), *ROOT.glob("tests/distributions/test_*.py"))
    assert in_source - set().union(*map(codes_with_a_scenario, files)) == set()
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    assert [code for code in in_source if f"`{code}`" not in manual] == []


def test_models_that_are_each_needed_on_many_units_give_no_finding(api):
    assert api.fit(api.upload(specialists(200, 4)))["warnings"] == []


def test_a_constant_missing_from_one_model_is_a_scale_mismatch(api):
    a, b, c = (np.random.default_rng(0).normal(-20, 0.001, (40, 3)) + scores(1, 40, 1)).T
    matrix = upload(api, {"A": a, "B": b + 6.91, "C": c}, "log_density")
    fit = api.fit(matrix, confirm={"reason": "B is that good"})
    assert message_of(fit, "confirmed-implausible").endswith("B is that good")
    message = message_of(fit, "scale-mismatch")
    assert re.search("of 'B' exceeds that of ('A', 'C'|'C', 'A') on 100% of subjects", message)
    assert "by about 6.91:" in message


def test_weight_on_a_model_that_rules_out_a_row_leaves_the_row_impossible(api):
    fit = api.fit(upload(api, {"A": [0.5, 0.5, 0], "B": [0, 0, 0.5]}), method="best")
    assert "log score is infinite" in message_of(fit, "impossible-rows")
    assert fit["objective"] == "-Infinity"


def test_an_intercept_can_predict_a_nonnegative_outcome_below_zero(api):
    """The line is 3 A - 5, which is negative in the first row alone."""
    matrix = upload(api, {"A": [1, 2, 3, 4]}, "prediction", y=[0, 0, 0, 10])
    fit = api.fit(matrix, constraint="none", intercept=True)
    assert "below zero in 1 of 4 rows" in message_of(fit, "negative-predictions")


def test_a_column_uploaded_twice_is_named_with_its_copy(api):
    fit = api.fit(upload(api, {"A": [0.9, 0.1], "B": [0.1, 0.9], "again": [0.9, 0.1]}))
    assert "The columns 'A', 'again' are identical;" in message_of(fit, "identical-models")


def test_a_model_that_averages_two_others_makes_the_optimum_not_unique(api):
    fit = api.fit(upload(api, {"A": [0.9, 0.1], "B": [0.1, 0.9], "mean": [0.5, 0.5]}))
    assert "combinations of others" in message_of(fit, "not-unique")
    assert "identical-models" not in codes(fit)


def test_a_near_copy_could_take_all_the_weight(api):
    """It trails by 0.002 in each of three rows."""
    best = np.log([0.9, 0.5, 0.1])
    fit = api.fit(upload(api, {"A": best, "B": best - 0.002}, "log_density"))
    message = message_of(fit, "near-equivalent-weights")
    assert "moving all the weight of 'A' to 'B' loses only 0.006 in log score" in message


def test_a_flat_optimum_gives_the_range_of_weights_that_do_as_well(api):
    """At 0.5 + d the loss is -log(1 - 0.64 d²), which is 0.1 where d is 0.386."""
    fit = api.fit(upload(api, {"A": [0.7, 0.3], "B": [0.3, 0.7]}))
    message = message_of(fit, "near-equivalent-weights")
    assert "anywhere from 0.11 to 0.89 at a cost of at most 0.1 in log score" in message


def test_a_model_that_wins_every_row_stands_alone(api):
    fit = api.fit(upload(api, {"A": [0.1, 0.2], "B": [0.8, 0.7]}))
    assert "All the weight is on 'B'" in message_of(fit, "single-model")


def test_the_runner_up_is_redundant_beside_the_model_that_it_resembles(api):
    """Its densities multiply to 0.05, and those of B, which the last row needs, to 0.0009."""
    columns = {"A": [0.9, 0.9, 0.9, 0.1], "twin": [0.8, 0.8, 0.8, 0.1], "B": [0.1, 0.1, 0.1, 0.9]}
    message = message_of(api.fit(upload(api, columns)), "redundant-model")
    assert "'twin' gets no weight although alone it beats 'B'," in message
    assert "a stack that has 'A'" in message


def test_the_only_subject_that_needs_a_model_is_influential(api):
    """Without Dan, the weights go from 3/4 and 1/4 to 1 and 0."""
    columns = {"A": [0.5, 0.5, 0.5, 0], "B": [0, 0, 0, 0.5]}
    fit = api.fit(upload(api, columns, subjects=["Ann", "Bob", "Cy", "Dan"]))
    message = message_of(fit, "influential-unit")
    assert "Leaving out one subject (Dan)" in message
    assert message.endswith(("'A' by +0.25.", "'B' by -0.25."))


@pytest.mark.parametrize(("n_models", "enough"), [(2, 20), (6, 30)])
def test_units_are_few_below_twenty_or_five_for_each_model(api, n_models, enough):
    message = message_of(api.fit(api.upload(specialists(enough - 1, n_models))), "few-units")
    assert f"{n_models} models rest on only {enough - 1} independent subjects" in message
    assert "few-units" not in codes(api.fit(api.upload(specialists(enough, n_models))))


def test_many_records_of_three_subjects_are_few_units(api):
    matrix = api.upload(specialists(60, 2), unit="observation", subjects=["x", "y", "z"] * 20)
    assert "only 3 independent subjects" in message_of(api.fit(matrix), "few-units")


def test_positive_log_densities_whose_shape_proves_nothing_are_doubted(api):
    fit = api.fit(upload(api, {"A": [3.1, 5.3, 3.2], "B": [5.3, 3.1, 5.2]}, "log_density"))
    assert "`minus_log`" in message_of(fit, "positive-log-densities")


def test_a_zero_of_the_best_model_is_named(api):
    columns = {"good": [0.9] * 99 + [0], "weak": [0.5] * 100, "patchy": [0.95] * 90 + [0] * 10}
    message = message_of(api.fit(upload(api, columns)), "best-model-rules-out-rows")
    assert message.startswith("'good' gives zero probability to 1 of 100 rows, first to row 100,")


@pytest.mark.parametrize("scale", ["density", "probabilities"])
def test_a_model_that_is_passed_over_for_its_zeros_is_named(api, scale):
    values, fields = np.array([[0.9] * 19 + [0], [0.5] * 20]).T, {}
    if scale == "probabilities":
        values, fields = np.dstack([values, 1 - values]), {"classes": ["a", "b"], "y": ["a"] * 20}
    fit = api.fit(api.upload(values, scale=scale, **fields), method="stacking")
    message = message_of(fit, "passed-over-for-zeros")
    assert message.startswith("'m0' gives zero probability to 1 of 20 rows, first to row 20.")
    assert f"beats 'm1' by {19 * np.log(0.9 / 0.5):.1f}," in message


@pytest.mark.parametrize("of_m1", [{"n_above": 6, "max": 1.2}, [0.2, 0.9] * 6])
def test_a_weighted_model_with_high_pareto_k_is_named(api, of_m1):
    values = np.c_[specialists(12, 2), np.full(12, -30.0) + scores(2, 12, 1)[:, 0] * 9]
    stated = {"pareto_k": {"m0": {"n_above": 0}, "m1": of_m1, "m2": {"n_above": 12}}}
    fit = api.fit(api.upload(values, provenance=stated))
    assert "(6 for 'm1')" in message_of(fit, "high-pareto-k")


@pytest.mark.parametrize("stated", ["none", [1], {"m0": "high"}, {"m0": {"n_above": None}}])
def test_other_provenance_of_that_name_is_passed_over(api, stated):
    assert (
        api.fit(api.upload(specialists(200, 4), provenance={"pareto_k": stated}))["warnings"] == []
    )


def test_labels_that_are_taken_for_one_level_are_named(api):
    labels = {"attributes": {"band": ["VLBW", "vlbw", "1", "1.0"] * 10}}
    fit = api.fit(api.upload(specialists(40, 2), **labels), by="band")
    assert list(fit["group_weights"]) == ["1", "VLBW"]
    assert "'VLBW', 'vlbw' of 'band' are taken for one level." in message_of(fit, "levels-merged")


def test_a_gamma_fit_is_only_a_local_optimum(api):
    matrix = upload(api, {"A": [1, 2, 3, 4], "B": [2, 2, 2, 2]}, "prediction", y=[1, 3, 2, 3])
    scopes = [api.fit(matrix, loss=loss)["certificate"]["scope"] for loss in ("gamma", "poisson")]
    assert scopes == ["local", "global"]
