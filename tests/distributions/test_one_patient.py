"""One subject's own prediction, held against Bayes' rule and SciPy."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stackledger.schemas.misspelling import find_misspelling
from tests.cli.conftest import client, run
from tests.harness import ok, refused, scores
from tests.warning_codes import message_of

__all__ = ["client", "run"]

NORMALS = {"models": ["A", "B"], "means": [[20, 35]], "variances": [[16, 25]]}
DRAWS = {"A": [10, 15, 20, 50], "B": [30, 45]}
# The measurements are three times as likely under B, which turns 0.6 and 0.4 into 1/3 and 2/3.
MEASURED = {"A": [-2.0, -3.0], "B": [-1.0, -4.0 + np.log(3)]}


@pytest.fixture
def predict(api):
    fit = api.declare({"A": 0.6, "B": 0.4, "unused": 0})
    return lambda **body: api.post(f"/v1/fits/{fit['id']}/predictions", **body)


def test_measurements_update_the_weights(predict):
    expected = pytest.approx({"A": 1 / 3, "B": 2 / 3, "unused": 0})
    assert ok(predict(log_densities=MEASURED))["weights"] == expected
    answer = ok(predict(log_densities={"A": -1005, "B": -1005 + np.log(3)}, **NORMALS))
    assert (answer["weights"], answer["mean"]) == (expected, pytest.approx([30]))
    point = ok(
        predict(log_densities=MEASURED, models=["A", "B"], values=[[3, 6]], scale="prediction")
    )
    assert point["values"] == pytest.approx([5])
    assert ok(predict(log_densities={"A": "-Infinity", "B": -9}))["weights"]["B"] == 1


def test_the_probability_of_a_range_is_the_mixtures(predict):
    inside = np.diff(stats.norm.cdf([[15], [40]], [20, 35], [4, 5]), axis=0)[0]
    assert ok(predict(range=[15, 40], **NORMALS))["probability"] == pytest.approx(
        [inside @ [0.6, 0.4]]
    )
    cells = {"models": ["A", "B"], "values": [[[20, 4], [35, 5]]], "scale": "normal"}
    answer = ok(predict(range=[15, 40], log_densities=MEASURED, **cells))
    assert answer["probability"] == pytest.approx([inside @ [1 / 3, 2 / 3]])
    above = ok(predict(range=[40, None], **NORMALS))["probability"]
    assert above == pytest.approx([stats.norm.sf(40, [20, 35], [4, 5]) @ [0.6, 0.4]])


@pytest.mark.parametrize(
    "form",
    [{"draws": DRAWS}, {"models": ["A", "B"], "values": [[*DRAWS.values()]], "scale": "draws"}],
)
def test_draws_are_summarised_without_being_returned(predict, form):
    answer = ok(predict(range=[15, 40], interval=0.5, count=0, **form))
    assert answer["probability"] == pytest.approx([0.6 / 2 + 0.4 / 2])
    assert answer["interval"] == [[15, 45]]
    assert not answer.keys() & {"draws", "values"}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"log_densities": {"A": -1}}, "lacks 'B'"),
        ({"log_densities": {"A": -1, "b": -1}}, "names 'b'"),
        ({"log_densities": {"A": [-1, -1], "B": [-1]}}, "log_densities.B has 1 items"),
        ({"log_densities": {"A": "-Infinity", "B": "-Infinity"}}, "rules out these measurements"),
        ({"range": [40, 15], **NORMALS}, "low end"),
        ({"range": [1, 2], "models": ["A", "B"], "values": [[-1, -2]]}, "`range` would be ignored"),
    ],
)
def test_a_fault_is_named(predict, body, words):
    assert words in refused(predict(**body), 422)["detail"]


@pytest.mark.parametrize(
    ("form", "field"),
    [
        ({"models": ["A", "B"], "values": [[None, 35]], "scale": "prediction"}, "values"),
        ({"models": ["B"], "values": [[35]], "scale": "prediction"}, "values"),
        ({"models": ["A", "B"], "means": [[None, 35]], "variances": [[None, 1]]}, "mean"),
        ({"draws": {"A": None, "B": [35]}}, "draws"),
    ],
)
def test_a_missing_forecast_is_refused_until_it_is_allowed(predict, form, field):
    assert "'A'" in refused(predict(**form), 422)["detail"]
    answer = ok(predict(missing="allow", **form))
    assert answer[field] == [35]
    assert message_of(answer, "missing-forecasts").startswith("In 1 of 1 rows")


def test_a_mistyped_model_is_not_taken_for_a_missing_one(predict):
    sent = {"values": [[20, 35]], "scale": "prediction", "missing": "allow"}
    assert (
        "'A', and these rows have 'a'" in refused(predict(models=["a", "B"], **sent), 422)["detail"]
    )
    assert ok(predict(models=["A", "B"], **sent))["values"] == [26]
    assert "('A')" in message_of(ok(predict(models=["C", "B"], **sent)), "missing-forecasts")


@pytest.mark.parametrize(
    ("ours", "theirs", "is_typo"),
    [
        ("random_forest", "Random Forest", True),
        ("xgboost", "xgbost", True),
        ("arima", "arina", True),
        ("model1", "model4", False),
        ("model_a", "model_b", False),
        ("MOBS-GLEAM_FLUH", "MOBS-GLEAM_RL_FLUH", False),
        ("ridge", "lasso", False),
    ],
)
def test_a_typo_is_told_from_a_sibling(ours, theirs, is_typo):
    assert bool(find_misspelling([ours, "x"], [theirs, "x"])) == is_typo
    assert not find_misspelling([ours, "x"], [ours, theirs])


def test_a_mistyped_model_uses_up_no_look(api):
    fit = api.fit(api.upload(scores(1), missing="allow"), method="equal")
    wrong = api.upload(scores(2), "test", models=["M0", "m1", "m2", "m3"], missing="allow")
    assert "has 'M0'" in refused(api.try_evaluate(fit, wrong), 409)["detail"]
    assert api.evaluate(fit, api.upload(scores(2), "test", missing="allow"))["look"] == 1


def test_the_ends_of_a_range_are_inside_it(predict):
    points = {"models": ["A", "B"], "means": [[0, 40]], "variances": [[0, 0]]}
    assert ok(predict(range=[0, 40], **points))["probability"] == [1]


def test_the_command_line_needs_no_id_for_one_row_and_stops_at_a_typo(run, client, tmp_path):
    fit = client.fit(
        method="fixed", weights={"A": 0.6, "B": 0.4}, unit="subject", scale="log_density"
    )
    (file := tmp_path / "new.csv").write_text("model,draw,value\nA,1,10\nA,2,20\nB,1,20\nB,2,20\n")
    printed = run("predict", fit.id, file, "--scale", "draws", "--range", 15, 25).stdout
    assert float(printed.split()[1]) == pytest.approx(0.7)
    file.write_text("a,B\n1,2\n")
    stopped = run("predict", fit.id, file, "--scale", "prediction", "--missing", "allow", code=1)
    assert "'a' for the model 'A'" in stopped.stderr


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_the_command_line_gives_a_patients_target_probability(run, client, tmp_path, layout):
    fit = client.fit(
        method="fixed", weights={"A": 0.6, "B": 0.4}, unit="subject", scale="log_density"
    )
    rows = [(12, m, at + 1, draw) for m, own in DRAWS.items() for at, draw in enumerate(own)]
    table = pd.DataFrame(rows, columns=["hour", "model", "draw", "value"])
    if layout == "wide":
        table = pd.DataFrame({"hour": [12]} | {f"{m}:{at}": [draw] for _, m, at, draw in rows})
    table.to_csv(file := tmp_path / "draws.csv", index=False)
    measured = [
        part for m, own in MEASURED.items() for part in ("--log-density", f"{m}={sum(own)}")
    ]
    printed = run("predict", fit.id, file, "--scale", "draws", "--range", 15, 25, *measured).stdout
    assert pd.read_csv(io.StringIO(printed)).to_dict("list") == {
        "hour": [12],
        "probability": [pytest.approx(1 / 6)],
    }
    assert run("predict", fit.id, file, "--scale", "draws").stdout.startswith(
        "hour,stack:1,stack:2"
    )


def test_what_is_known_of_a_model_follows_it_and_can_be_corrected(api):
    known = {"description": "two compartments", "url": "s3://runs/7", "sha256": "ab" * 32}
    matrix = api.upload(scores(1), model_info={"m0": known, "m3": {"converged": True}})
    api.register("pk", api.fit(matrix, models=["m0", "m1"]))
    version = ok(api.get("/v1/registry/pk/1", **api.scoped()))
    assert version["model_info"] == {"m0": known | {"converged": None}}
    before = api.fit(matrix)
    again = ok(
        api.try_upload(scores(1), model_info={"m3": {"converged": [True, False, True]}}), 200
    )
    assert again["model_info"]["m0"]["url"] == "s3://runs/7"
    assert "'m3', in 1 of 3 folds" in message_of(api.fit(matrix), "unconverged-fold")
    assert api.fit(matrix, models=["m0", "m1"])["id"] == version["fit_id"]
    api.upload(scores(1), model_info={"m3": {"converged": True}})
    assert api.fit(matrix)["id"] == before["id"]
    assert api.verification()["valid"]
    assert "'m9'" in refused(api.try_upload(scores(1), model_info={"m9": {}}), 422)["detail"]
