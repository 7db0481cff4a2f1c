"""Weights per group reach the rows that they were fitted for, or say that they did not."""

import numpy as np
import pytest

from tests.harness import ok, refused, scores
from tests.warning_codes import codes, message_of

N_ROWS = 60
IS_SECOND = np.arange(N_ROWS) % 2


def upload(api, labels, seed=1, role="stacking"):
    """Each model is right in one of two groups."""
    values = scores(seed, N_ROWS, 2) - 4 * (IS_SECOND[:, None] != [0, 1])
    by_row = [labels[row % len(labels)] for row in range(N_ROWS)]
    ids = [f"{seed}-{row}" for row in range(N_ROWS)]
    return api.upload(values, role, subjects=ids, attributes={"band": by_row})


def predict(api, fit, **fields):
    return api.post(f"/v1/fits/{fit['id']}/predictions", **fields)


@pytest.mark.parametrize(
    ("fitted", "met"),
    [
        ([1, 2], [1.0, 2.0]),
        (["VLBW", "LBW"], ["vlbw", " Lbw"]),
        (["0.50", "2.5"], [0.5, "2,5"]),
        (["Straße 1", "Zürich"], ["STRASSE  1", "Zu\u0308rich"]),
    ],
)
def test_another_spelling_gets_the_same_weights(api, fitted, met):
    fit = api.fit(upload(api, fitted), by="band", shrinkage=0)
    assert [vector["m0"] for vector in fit["group_weights"].values()] in ([0, 1], [1, 0])
    evaluation = api.evaluate(fit, upload(api, met, 2, "test"))
    assert evaluation["score"] == pytest.approx(
        scores(2, N_ROWS, 2)[range(N_ROWS), IS_SECOND].sum()
    )
    assert evaluation["warnings"] == []
    answer = ok(predict(api, fit, models=["m0", "m1"], values=[[-1, -2]] * 2, groups=met))
    assert (answer["values"], answer["warnings"]) == ([-1, -2], [])


@pytest.mark.parametrize(
    "body",
    [
        {"models": ["m0", "m1"], "values": [[-1, -2]]},
        {"models": ["m0", "m1"], "means": [[1, 2]], "variances": [[1, 1]]},
        {"draws": {"m0": [1, 2], "m1": [3, 4]}},
    ],
    ids=["values", "means", "draws"],
)
def test_every_kind_of_prediction_needs_the_groups_and_counts_new_ones(api, body):
    fit = api.fit(upload(api, ["a", "b"]), by="band")
    assert "`groups`" in refused(predict(api, fit, **body), 422)["detail"]
    assert ok(predict(api, fit, **body, groups=["a"]))["warnings"] == []
    answer = ok(predict(api, fit, **body, groups=["c"]))
    assert message_of(answer, "unseen-levels").startswith("1 of 1 rows")


def test_an_evaluation_counts_the_rows_of_new_levels(api):
    fit = api.fit(upload(api, ["a", "b"]), by="band")
    evaluation = api.evaluate(fit, upload(api, ["a", "b", "a", "new"], 2, "test"))
    assert message_of(evaluation, "unseen-levels").startswith("15 of 60 rows")


def test_a_test_set_without_one_known_level_stays_sealed_until_confirmed(api):
    fit, test = api.fit(upload(api, ["a", "b"]), by="band"), upload(api, [1, 2], 2, "test")
    assert "'a', 'b'" in refused(api.try_evaluate(fit, test), 409, "implausible-test-set")["detail"]
    assert api.matrix(test)["state"] == "sealed"
    assert "unseen-levels" in codes(api.evaluate(fit, test, confirm={"reason": "new sites"}))


def test_a_measurement_is_no_grouping_and_its_bands_are(api):
    weights = np.random.default_rng(0).uniform(0.6, 3.6, N_ROWS).round(1)
    problem = refused(api.try_fit(upload(api, weights.tolist()), by="band"), 422)
    assert "nearly a level for each row" in problem["detail"]
    assert len(api.fit(upload(api, weights.round().tolist()), by="band")["group_weights"]) == 4


def test_a_comparison_looks_at_every_level(api):
    matrix = upload(api, ["a", "b"])
    pooled, grouped = api.fit(matrix), api.fit(matrix, by="band", shrinkage=0)
    comparison = ok(api.get(f"/v1/fits/{pooled['id']}/comparison/{grouped['id']}"))
    share = pooled["weights"]["m0"]
    assert comparison["max_weight_difference"] == pytest.approx(max(share, 1 - share))
    assert comparison["group_weights"]["band=b"]["m0"] == pytest.approx(
        {"first": share, "second": 0, "difference": -share}
    )
