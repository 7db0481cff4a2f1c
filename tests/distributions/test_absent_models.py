"""Models that forecast few rows of a matrix, or none."""

import numpy as np
import pytest

from tests.distributions.cases import declared
from tests.warning_codes import codes, message_of


def upload(api, role, spreads, skipped=(), n_models=None):
    """`skipped` has each model's number of missing rows, of 200."""
    generator = np.random.default_rng(len(role))
    y = 3 * generator.normal(size=200)
    values = y[:, None] + generator.normal(size=(200, len(spreads))) * spreads
    cells = values[:, :n_models].astype(object)
    for column, count in enumerate(skipped):
        cells[:count, column] = None
    fields = {"scale": "prediction", "y": y.tolist(), "missing": "allow", "role": role}
    return api.upload(cells.tolist(), **fields), values - y[:, None]


def by_kind(evaluation):
    return {each["kind"]: each for each in evaluation["comparisons"]}


def test_a_weight_that_rests_on_few_rows_is_named(api):
    fit = api.fit(upload(api, "stacking", [0.1, 1, 1], [188])[0])
    assert "'m0'" in message_of(fit, "few-forecasts")
    assert "12 of 200" in message_of(fit, "few-forecasts")


def test_equal_weights_are_over_the_models_present(api):
    fit = api.fit(upload(api, "stacking", [0.7, 1, 1, 9], [1])[0], method="best")
    test, errors = upload(api, "test", [1, 1, 1, 9], n_models=3)
    evaluation = api.evaluate(fit, test)
    expected = evaluation["score"] - (errors[:, :3].mean(axis=1) ** 2).sum()
    assert by_kind(evaluation)["equal"]["difference"] == pytest.approx(expected)
    assert evaluation["conclusion"] == "worse"


def test_the_median_is_over_the_models_present(api):
    stacking, test = declared("quantiles", 1), declared("quantiles", 2)
    weights = dict(zip(stacking["models"], [0.5, 0.5, 0.0], strict=True))
    fit = api.fit(api.upload(**stacking), method="fixed", weights=weights)
    rest = test | {"values": test["values"][:, :2], "models": test["models"][:2]}
    evaluation = api.evaluate(fit, api.upload(role="test", missing="allow", **rest))
    assert by_kind(evaluation)["median"]["difference"] == pytest.approx(0)


def test_the_next_best_stands_in_for_a_best_model_with_no_forecast(api):
    fit = api.fit(upload(api, "stacking", [3, 0.7, 0.3])[0])
    test, errors = upload(api, "test", [3, 0.7, 0.3], n_models=2)
    evaluation = api.evaluate(fit, test)
    assert (fit["best_model"], evaluation["best_model"]) == ("m2", "m1")
    expected = evaluation["score"] - (errors[:, 1] ** 2).sum()
    assert by_kind(evaluation)["best"]["difference"] == pytest.approx(expected)
    assert evaluation["verdict"].endswith("has no forecast here.")


def test_an_honest_test_set_in_which_a_model_mostly_skips_is_scored(api):
    fit = api.fit(upload(api, "stacking", [0.5, 0.7, 3], [0, 1])[0])
    evaluation = api.evaluate(fit, upload(api, "test", [0.5, 0.7, 3], [170])[0])
    assert by_kind(evaluation)["best"]["n_rows"] == 30
    assert "few-forecasts" not in codes(fit)


def test_the_registry_concludes_no_more_from_three_rows_than_the_evaluation(api):
    fit = api.fit(upload(api, "stacking", [0.5, 0.7, 0.7])[0], method="equal")
    rows = [[None, 0.6 + row / 1000, -0.6] for row in range(40)]
    rows[:3] = [[first, -first / 2, -first / 2] for first in (0.6, 0.8, 1.0)]
    test = api.upload(rows, "test", scale="prediction", y=[0] * 40, missing="allow")
    evaluation = api.evaluate(fit, test, confirm={"reason": "The rows are made up."})
    best = by_kind(evaluation)["best"]
    assert -4.3 < best["difference"] / best["standard_error"] < -2.1
    version = api.register("sparse", fit)
    assert "No clear difference from the best single model" in version["standing"]["summary"]
