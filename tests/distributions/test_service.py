"""From a fit on whole distributions to its evaluation and its use."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.cli.conftest import client, run
from tests.dashboard.pages import page_of
from tests.distributions.cases import LEVELS, MODELS, declared, normals, with_gaps
from tests.distributions.test_uploads import files_of
from tests.harness import ok, refused
from tests.warning_codes import codes, message_of

__all__ = ["client", "run"]


def predict(api, fit, values, **fields):
    return api.post(f"/v1/fits/{fit['id']}/predictions", models=MODELS, values=values, **fields)


def wis(quantiles, y):
    errors = y[:, None] - np.array(quantiles)
    return 2 * np.maximum(errors * LEVELS, errors * (np.array(LEVELS) - 1)).mean(axis=1)


@pytest.mark.parametrize("has_gaps", [False, True], ids=["whole", "gaps"])
@pytest.mark.parametrize("method", ["stacking", "median", "equal", "best"])
def test_one_fit_serves_every_level_and_is_scored_as_it_serves(api, method, has_gaps):
    stacking, test = (declared("quantiles", seed) for seed in (1, 2))
    if has_gaps:
        stacking, test = with_gaps(stacking, 1)[0], with_gaps(test, 2)[0]
    fit = api.fit(api.upload(**stacking), method=method)
    answer = ok(predict(api, fit, test["values"]))
    quantiles, y = np.array(answer["values"]), test["y"]
    assert answer["levels"] == fit["levels"] == LEVELS
    assert (np.diff(quantiles) >= 0).all()
    evaluation = api.evaluate(fit, api.upload(role="test", **test))
    assert evaluation["mean_score"] == pytest.approx(wis(quantiles, y).mean())
    widest = evaluation["calibration"]["coverage"][-1]
    assert (widest["level"], widest["coverage"], widest["width"]) == pytest.approx(
        (
            0.9,
            ((quantiles[:, 0] <= y) & (y <= quantiles[:, -1])).mean(),
            np.ptp(quantiles, axis=1).mean(),
        )
    )
    assert ("missing-forecasts" in codes(evaluation)) == has_gaps
    assert ok(api.post(f"/v1/fits/{fit['id']}/verify"))["reproduced"]
    assert "90% interval" in page_of(api, evaluation).text


@pytest.mark.parametrize(
    ("scale", "loss"), [("normal", "log"), ("normal", "crps"), ("draws", "crps")]
)
def test_a_mixture_is_certified_calibrated_and_served_in_the_shape_of_a_cell(api, scale, loss):
    fit = api.fit(api.upload(**declared(scale, 1)), loss=loss)
    assert fit["certificate"]["scope"] == "global"
    test, weights = declared(scale, 2), np.array([*fit["weights"].values()])
    evaluation = api.evaluate(fit, api.upload(role="test", **test))
    assert sum(each["share"] for each in evaluation["calibration"]["pit"]) == pytest.approx(1)
    answer = ok(predict(api, fit, test["values"], interval=0.9))
    low, high = np.transpose(answer["interval"])
    (covered,) = (c["coverage"] for c in evaluation["calibration"]["coverage"] if c["level"] == 0.9)
    assert covered == pytest.approx(((low <= test["y"]) & (test["y"] <= high)).mean())
    assert np.shape(answer["values"]) == test["values"][:, 0].shape
    if loss == "log":
        densities = stats.norm.pdf(test["y"][:, None], *test["values"].transpose(2, 0, 1))
        assert abs(evaluation["score"]) == pytest.approx(-np.log(densities @ weights).sum())
        assert np.array(answer["values"])[:, 0] == pytest.approx(test["values"][..., 0] @ weights)
    assert ok(api.post(f"/v1/fits/{fit['id']}/verify"))["reproduced"]


def test_batches_may_differ_in_their_draws(api):
    fit = api.fit(api.upload(**declared("draws", 1)))
    few = declared("draws", 3) | {"values": declared("draws", 3)["values"][..., :15]}
    batches = [api.upload(role="test", **fields) for fields in (few, declared("draws", 2))]
    apart = [api.evaluate(fit, batch)["score"] for batch in batches]
    assert ok(api.try_pool(fit, *batches))["score"] == pytest.approx(sum(apart))


def test_a_champion_stays_usable_when_a_model_sends_nothing(api):
    fit = api.fit(api.upload(**declared("quantiles", 1)))
    assert fit["weights"]["low"] > 0
    test = declared("quantiles", 2)
    rest = test | {"values": test["values"][:, 1:], "models": MODELS[1:]}
    refused(api.try_evaluate(fit, api.upload(role="test", **rest)), 409, "incompatible-test-set")
    evaluation = api.evaluate(fit, api.upload(role="test", missing="allow", **rest))
    weights = np.array([fit["weights"][model] for model in MODELS[1:]])
    expected = wis(weights / weights.sum() @ rest["values"], test["y"])
    assert evaluation["score"] == pytest.approx(expected.sum())
    assert message_of(evaluation, "missing-forecasts").startswith("In 60 of 60 rows")


def test_other_levels_are_refused(api):
    fit, test = api.fit(api.upload(**declared("quantiles", 1))), declared("quantiles", 2)
    other = {"levels": [0.1, *LEVELS[1:]]}
    problem = refused(api.try_evaluate(fit, api.upload(role="test", **test | other)), 409)
    assert "'0.05', '0.1'" in problem["detail"]
    assert "levels" in refused(predict(api, fit, test["values"], **other), 422)["detail"]


@pytest.mark.parametrize(
    ("shift", "factor", "fault"),
    [(0, 0.1, "narrow"), (0, 8, "wide"), (5, 1, "high"), (-5, 1, "low")],
)
def test_a_miss_that_all_models_share_is_found_in_the_fit_and_in_the_test(
    api, shift, factor, fault
):
    def upload(seed, role):
        cells, _ = normals(seed, 150)
        cells[..., 0] = cells[..., 0].mean(axis=1, keepdims=True) + shift + cells[..., 0] % 0.01
        fields = declared("normal", seed, 150) | {"values": cells * [1, factor]}
        return api.upload(role=role, **fields)

    fit = api.fit(upload(1, "stacking"))
    for record in (fit, api.evaluate(fit, upload(2, "test"))):
        assert f"too {fault}" in message_of(record, f"all-too-{fault}")


@pytest.mark.parametrize("scale", ["quantiles", "normal", "draws"])
def test_the_client_and_the_command_line_give_the_services_numbers(run, client, tmp_path, scale):
    fields = declared(scale, 1, 20)
    values = fields.pop("values")
    matrix = client.upload(values, role="stacking", **fields)
    by_model = dict(zip(fields.pop("models"), values.swapaxes(0, 1), strict=True))
    assert client.upload(by_model, role="stacking", **fields).id == matrix.id
    ((name, content),) = files_of(declared(scale, 1, 20), "wide")
    (file := tmp_path / name).write_bytes(content)
    said = ["--role", "stacking", "--unit", "observation", "--scale", scale, "-q"]
    assert run("upload", file, *said).stdout.strip() == matrix.id
    fit = client.fit(matrix)
    expected = client.predict(fit, values, MODELS).values
    assert client.predict(fit.id, by_model).values == expected
    printed = pd.read_csv(io.StringIO(run("predict", fit.id, file).stdout))
    assert np.allclose(printed.filter(like="stack:"), expected)
    test = declared(scale, 2, 20)
    evaluation = client.evaluate(fit, client.upload(test.pop("values"), role="test", **test))
    assert "covers" in str(evaluation)
