"""Small cases whose answers can be checked by hand."""

import numpy as np
import pytest
from pytest import approx

from tests.harness import ok, refused

# The first model is right three times in four.
A, B = np.log([0.9, 0.9, 0.9, 0.1]), np.log([0.1, 0.1, 0.1, 0.9])


@pytest.fixture(scope="module")
def api(shared_service):
    """One project for every case: the guard must not take one small table for another."""
    project = shared_service.in_new_project("worked-values")
    yield project
    assert project.verification()["valid"]


def upload(api, scale, columns, role="stacking", **fields):
    values = np.array(list(columns.values()), float).T
    return api.upload(values, role, models=list(columns), scale=scale, **fields)


def predict(api, fit, **body):
    return ok(api.post(f"/v1/fits/{fit['id']}/predictions", **body))


def test_mirrored_models_share_the_weight(api):
    fit = api.fit(upload(api, "density", {"A": [0.8, 0.2, 0.4], "B": [0.2, 0.8, 0.4]}))
    assert fit["weights"] == approx({"A": 0.5, "B": 0.5})
    assert fit["objective"] == approx(-2.3026, abs=1e-4)


def test_a_model_that_wins_one_row_in_four_gets_a_twelfth(api):
    fit = api.fit(upload(api, "density", {"A": [0.8, 0.8, 0.8, 0.2], "B": [0.2, 0.2, 0.2, 0.8]}))
    assert fit["weights"]["B"] == approx(1 / 12)
    assert fit["objective"] == approx(-2.2493, abs=1e-4)


def test_a_stack_can_lose_to_one_of_its_models_on_the_test_set(api):
    fit = api.fit(upload(api, "density", {"A": [0.9, 0.1], "B": [0.1, 0.9]}))
    test = upload(api, "density", {"A": [0.8, 0.7], "B": [0.2, 0.3]}, "test")
    evaluation = api.evaluate(fit, test)
    assert evaluation["score"] == approx(-1.3863, abs=1e-4)
    assert evaluation["model_scores"]["A"] == approx(-0.5798, abs=1e-4)


def test_densities_are_mixed_by_the_names_of_their_models(api):
    fit = api.declare({"A": 0.4, "B": 0.6}, scale="density")
    assert predict(api, fit, models=["B", "A"], values=[[0.3, 0.7]])["values"] == approx([0.46])


def test_predictions_are_stacked_by_least_squares(api):
    columns = {"GLM": [2, 7, 5, 11, 4], "GBM": [5, 8, 4, 13, 4]}
    fit = api.fit(upload(api, "prediction", columns, y=[4, 9, 6, 12, 3]))
    assert fit["weights"] == approx({"GLM": 0.4, "GBM": 0.6})
    assert fit["objective"] / 5 == approx(1.12)
    assert predict(api, fit, models=["GLM", "GBM"], values=[[6, 9]])["values"] == approx([7.8])


@pytest.mark.parametrize("shift", [0, 800, -800, [0, -800, 0, 0]], ids=str)
def test_a_constant_added_to_a_row_changes_no_weight(api, shift):
    fit = api.fit(upload(api, "log_density", {"A": A + shift, "B": B + shift}))
    assert fit["weights"] == approx({"A": 0.8125, "B": 0.1875})


def test_identical_models_share_their_weight_equally(api):
    fit = api.fit(upload(api, "log_density", {"A": A, "A2": A, "B": B}))
    assert fit["weights"] == approx({"A": 0.40625, "A2": 0.40625, "B": 0.1875})
    assert fit["diagnostics"]["unique"] is False


def test_a_row_of_weight_three_counts_as_three_rows(api):
    fit = api.fit(upload(api, "log_density", {"A": A, "B": B}, row_weights=[1, 1, 1, 3]))
    assert fit["weights"] == approx({"A": 0.5, "B": 0.5})


def test_a_slightly_worse_copy_gets_exactly_zero_and_a_warning_of_how_close_it_is(api):
    fit = api.fit(upload(api, "log_density", {"A": A, "B": A - 0.001}))
    assert fit["weights"] == {"A": 1, "B": 0}
    assert any("0.004" in warning["message"] for warning in fit["warnings"])


@pytest.fixture
def disjoint(api):
    """Each model rules out the rows of the other."""
    return upload(api, "density", {"A": [0.5, 0.5, 0.5, 0], "B": [0, 0, 0, 0.5]})


def test_disjoint_models_are_weighted_by_their_share_of_the_rows(api, disjoint):
    assert api.fit(disjoint)["weights"] == approx({"A": 0.75, "B": 0.25})


def test_pseudo_bma_is_refused_when_every_model_rules_out_a_row(api, disjoint):
    refused(api.try_fit(disjoint, method="pseudo_bma"), 422)


def test_the_simplex_holds_although_free_weights_would_fit_exactly(api):
    fit = api.fit(upload(api, "prediction", {"A": [2, 0], "B": [0, 1]}, y=[1, 1]))
    assert fit["weights"] == approx({"A": 0.4, "B": 0.6})


def test_a_comparison_has_the_standard_error_of_its_paired_differences(api):
    fit = api.declare({"A": 1, "B": 0})
    test = upload(api, "log_density", {"A": [-1, -2, -3, -6], "B": [-1, -1, -1, -1]}, "test")
    against = {c["against"]: c for c in api.evaluate(fit, test)["comparisons"]}
    assert against["B"]["difference"] == approx(-8)
    assert against["B"]["standard_error"] == approx(4.320494)


def test_draws_are_shared_out_by_largest_remainder(api):
    fit = api.declare({"A": 0.47, "B": 0.34, "C": 0.19})
    blend = predict(api, fit, draws={"A": [1] * 10, "B": [2] * 10, "C": [3] * 10}, count=10)
    assert blend["counts"] == {"A": 5, "B": 3, "C": 2}
    assert sorted(blend["draws"]) == [1] * 5 + [2] * 3 + [3] * 2


def test_a_model_without_weight_needs_no_prediction(api):
    fit = api.declare({"A": 1, "B": 0}, scale="prediction")
    assert predict(api, fit, models=["A", "B"], values=[[3, None]])["values"] == [3]
