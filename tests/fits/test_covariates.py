"""Weights that follow covariates, from an upload to an evaluation and a prediction."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.classes.cases import declared
from tests.cli.conftest import client, run
from tests.dashboard.pages import page_of, visit
from tests.harness import ok, refused
from tests.warning_codes import codes, message_of

__all__ = ["client", "run"]

MODELS = ["young", "old"]


def table(seed, n_rows=300, oldest=80):
    """The old model takes over with age."""
    rng = np.random.default_rng(seed)
    age, (young, old) = rng.uniform(0, oldest, n_rows).round(1), rng.normal(size=(2, n_rows))
    share = (age / 80).clip(max=1)
    y = (1 - share) * young + share * old + rng.normal(0, 0.1, n_rows)
    ids, site = [f"{seed}-{row}" for row in range(n_rows)], rng.choice(["North", "South"], n_rows)
    return pd.DataFrame({"id": ids, "age": age, "site": site, "y": y, "young": young, "old": old})


def upload(api, frame, role="stacking", **written):
    file = "rows.csv", frame.to_csv(index=False, **written).encode()
    return api.upload_files(file, role=role, scale="prediction", attributes=["age", "site"])


def predict(api, fit, **fields):
    return api.post(f"/v1/fits/{fit['id']}/predictions", **fields)


def share_of_old(api, fit, ages, sites=None):
    attributes = {"age": ages, "site": sites or ["north"] * len(ages)}
    return ok(predict(api, fit, models=MODELS, values=[[0, 1]] * len(ages), attributes=attributes))


@pytest.fixture
def fit(api):
    return api.fit(upload(api, table(1)), covariates=["site", "age"], shrinkage=1)


def test_an_evaluation_compares_with_the_pooled_weights_and_counts_rows_outside(api, fit):
    test = table(2, oldest=100)
    evaluation = api.evaluate(fit, upload(api, test, "test"))
    pooled = next(each for each in evaluation["comparisons"] if each["kind"] == "pooled")
    plain = ((test[MODELS] @ pd.Series(fit["weights"]) - test.y) ** 2).sum()
    assert pooled["difference"] == pytest.approx(evaluation["score"] - plain)
    assert pooled["interval"][1] < 0
    assert "its pooled weights" in evaluation["verdict"]
    outside = (~test.age.between(*table(1).age.agg(["min", "max"]))).sum()
    assert message_of(evaluation, "outside-fitted-range").startswith(f"{outside} of 300 rows")
    assert "Pooled weights" in page_of(api, evaluation).text


def test_a_prediction_follows_the_covariates(api, fit):
    answer = share_of_old(api, fit, [20, "40", 60.0, 200])
    assert answer["values"] == pytest.approx([0.25, 0.5, 0.75, 0.95], abs=0.06)
    assert message_of(answer, "outside-fitted-range").startswith("1 of 4 rows")
    assert (
        "`attributes`" in refused(predict(api, fit, models=MODELS, values=[[0, 1]]), 422)["detail"]
    )
    attributes = {"age": [20, 60], "site": ["North"] * 2}
    normals = {"means": [[0, 1]] * 2, "variances": [[1, 1]] * 2}
    mixed = ok(predict(api, fit, models=MODELS, attributes=attributes, **normals))
    assert mixed["mean"] == pytest.approx(answer["values"][::2])
    assert ok(api.post(f"/v1/fits/{fit['id']}/verify"))["reproduced"]


def test_the_varying_weights_show_wherever_the_pooled_ones_do(api, fit):
    api.register("dosing", fit)
    assert ok(api.get("/v1/registry/dosing/1", **api.scoped()))["weight_curves"]["age"]["numeric"]
    pooled = api.fit({"id": fit["matrix_id"]})
    comparison = ok(api.get(f"/v1/fits/{pooled['id']}/comparison/{fit['id']}"))
    assert comparison["max_weight_difference"] > 0.4
    for page in (page_of(api, fit), visit(api, "/registry/dosing", project=api.project)):
        assert "site=South" in page.text


def test_numbers_are_numbers_however_they_were_saved(api, fit):
    german = api.fit(
        upload(api, table(1), sep=";", decimal=","), covariates=["age", "site"], shrinkage=1
    )
    assert german["weight_curves"] == fit["weight_curves"]
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(table(1).age * 10, "D")
    dated = api.fit(upload(api, table(1).assign(age=days.dt.date)), covariates=["age"], shrinkage=1)
    assert share_of_old(api, dated, ["2027-02-05"])["values"] == pytest.approx([0.5], abs=0.06)


def test_a_mistyped_number_is_refused_and_a_missing_one_is_not(api):
    ages = table(1).age.astype(str).tolist()
    matrix = upload(api, table(1).assign(age=["4o", *ages[1:]]))
    assert "'age' is numeric" in refused(api.try_fit(matrix, covariates=["age"]), 422)["detail"]
    fit = api.fit(
        upload(api, table(1).assign(age=["NA", *ages[1:]])), covariates=["age"], shrinkage=1
    )
    assert codes(share_of_old(api, fit, [None])) == []
    assert (
        "'aeg' is not an attribute"
        in refused(api.try_fit(matrix, covariates=["aeg"]), 422)["detail"]
    )


def test_a_test_set_in_other_units_stays_sealed(api, fit):
    test = upload(api, table(2).assign(age=lambda rows: 100 + 365 * rows.age), "test")
    assert "values of 'age'" in refused(api.try_evaluate(fit, test), 409)["detail"]


def test_predictions_by_level_each_get_their_intercept(api):
    rows = table(1).assign(y=lambda rows: rows.young + 5 * (rows.site == "South"))
    fit = api.fit(upload(api, rows), by="site", intercept=True, shrinkage=0)
    assert fit["group_intercepts"] == pytest.approx({"North": 0, "South": 5}, abs=1e-9)
    assert share_of_old(api, fit, [1, 1], ["south", "north"])["values"] == pytest.approx(
        [5, 0], abs=1e-9
    )


@pytest.mark.parametrize("options", [{"by": "site"}, {"covariates": ["site"]}])
def test_class_probabilities_have_them_too(api, options):
    sites = {"attributes": {"site": ["a", "b"] * 60}}
    fit = api.fit(api.upload(**declared(1), **sites), method="stacking", shrinkage=1, **options)
    evaluation = api.evaluate(fit, api.upload(role="test", **declared(2), **sites))
    assert next(c for c in evaluation["comparisons"] if c["kind"] == "pooled")["difference"]


def test_the_command_line_finds_the_covariates_by_name(run, tmp_path):
    table(1).to_csv(file := tmp_path / "rows.csv", index=False)
    declaration = ["--role", "stacking", "--unit", "subject", "--scale", "prediction", "-q"]
    matrix = run("upload", file, "--attribute", "age", *declaration).stdout.strip()
    fit = run("fit", matrix, "--covariate", "age", "-q").stdout.strip()
    printed = pd.read_csv(io.StringIO(run("predict", fit, file).stdout))
    assert (printed["stack"] - printed["y"]).std() < 0.12
