"""Small cases whose answers can be checked by hand, one after another in one project."""

import numpy as np
from pytest import approx

from tests.harness import ok, refused

AB = ["A", "B"]


def test_worked_values_pass_one_after_another_in_one_project(api):
    def upload(*columns, role="stacking", models=AB, scale="density", **fields):
        return api.upload(np.array(columns, float).T, role, models=models, scale=scale, **fields)

    def weights(fit):
        return list(fit["weights"].values())

    def predict(fit, **body):
        return ok(api.post(f"/v1/fits/{fit['id']}/predictions", **body))

    fit = api.fit(upload([0.8, 0.2, 0.4], [0.2, 0.8, 0.4]))
    assert weights(fit) == approx([0.5, 0.5])
    assert fit["objective"] == approx(-2.3026, abs=1e-4)

    fit = api.fit(upload([0.8, 0.8, 0.8, 0.2], [0.2, 0.2, 0.2, 0.8]))
    assert fit["weights"]["B"] == approx(1 / 12)
    assert fit["objective"] == approx(-2.2493, abs=1e-4)

    fit = api.fit(upload([0.9, 0.1], [0.1, 0.9]))
    evaluation = api.evaluate(fit, upload([0.8, 0.7], [0.2, 0.3], role="test"))
    assert evaluation["score"] == approx(-1.3863, abs=1e-4)
    assert evaluation["model_scores"]["A"] == approx(-0.5798, abs=1e-4)

    fit = api.declare({"A": 0.4, "B": 0.6}, scale="density")
    assert predict(fit, models=["B", "A"], values=[[0.3, 0.7]])["values"] == approx([0.46])

    y, glm, gbm = [4, 9, 6, 12, 3], [2, 7, 5, 11, 4], [5, 8, 4, 13, 4]
    fit = api.fit(upload(glm, gbm, models=["GLM", "GBM"], scale="prediction", y=y))
    assert weights(fit) == approx([0.4, 0.6])
    assert fit["objective"] / 5 == approx(1.12)
    assert predict(fit, models=["GLM", "GBM"], values=[[6, 9]])["values"] == approx([7.8])

    a, b = np.log([0.9, 0.9, 0.9, 0.1]), np.log([0.1, 0.1, 0.1, 0.9])
    for shift in (0, 800, -800, np.array([0, -800, 0, 0])):
        fit = api.fit(upload(a + shift, b + shift, scale="log_density"))
        assert weights(fit) == approx([0.8125, 0.1875])

    fit = api.fit(upload(a, a, b, models=["A", "A2", "B"], scale="log_density"))
    assert weights(fit) == approx([0.40625, 0.40625, 0.1875])
    assert fit["diagnostics"]["unique"] is False

    fit = api.fit(upload(a, b, scale="log_density", row_weights=[1, 1, 1, 3]))
    assert weights(fit) == approx([0.5, 0.5])

    fit = api.fit(upload(a, a - 0.001, scale="log_density"))
    assert weights(fit) == [1, 0]
    assert any("0.004" in warning["message"] for warning in fit["warnings"])

    disjoint = upload([0.5, 0.5, 0.5, 0], [0, 0, 0, 0.5])
    assert weights(api.fit(disjoint)) == approx([0.75, 0.25])
    refused(api.try_fit(disjoint, method="pseudo_bma"), 422)

    assert weights(api.fit(upload([2, 0], [0, 1], scale="prediction", y=[1, 1]))) == approx(
        [0.4, 0.6]
    )

    fit = api.declare({"A": 1, "B": 0})
    test = upload([-1, -2, -3, -6], [-1, -1, -1, -1], role="test", scale="log_density")
    against = {c["against"]: c for c in api.evaluate(fit, test)["comparisons"]}
    assert against["B"]["difference"] == approx(-8)
    assert against["B"]["standard_error"] == approx(4.320494)

    fit = api.declare({"A": 0.47, "B": 0.34, "C": 0.19})
    blend = predict(fit, draws={"A": [1] * 10, "B": [2] * 10, "C": [3] * 10}, count=10)
    assert blend["counts"] == {"A": 5, "B": 3, "C": 2}
    assert sorted(blend["draws"]) == [1] * 5 + [2] * 3 + [3] * 2

    fit = api.declare({"A": 1, "B": 0}, scale="prediction")
    assert predict(fit, models=AB, values=[[3, None]])["values"] == [3]
    assert api.verification()["valid"]
