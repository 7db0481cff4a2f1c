import numpy as np
import pytest
from pytest import approx

from tests.harness import names, ok, refused, scores

VALUES = scores(2, 60)


@pytest.fixture
def fit(api):
    return api.fit(api.upload(scores(1), subjects=range(100, 130)))


def batch(api, start, stop, **fields):
    return api.upload(VALUES[start:stop], "test", subjects=range(start, stop), **fields)


def log_scores(fit, values):
    return np.log(np.exp(values) @ list(fit["weights"].values()))


def test_batches_score_as_one_test_set_would(api, fit):
    other_form = {"models": names(4)[::-1], "scale": "minus_two_log", "subjects": range(25, 60)}
    second = api.upload(-2 * VALUES[25:, ::-1], "test", **other_form)
    pooled = ok(api.try_pool(fit, batch(api, 0, 25), second), 201)
    gaps = log_scores(fit, VALUES) - VALUES[:, 0]
    assert pooled["score"] == approx(log_scores(fit, VALUES).sum())
    assert pooled["comparisons"][0]["standard_error"] == approx(np.sqrt(60) * gaps.std(ddof=1))
    assert pooled["batches"][0]["score"] == approx(log_scores(fit, VALUES[25:]).sum())


def test_a_unit_in_two_batches_counts_once(api, fit):
    first, second = batch(api, 0, 40), batch(api, 30, 60)
    pooled = ok(api.try_pool(fit, first, second), 201)
    assert (pooled["n_rows"], pooled["look"]) == (60, 1)
    assert [pooled["score"], api.standing(fit)["score"]] == approx(
        [log_scores(fit, VALUES).sum()] * 2
    )
    assert ok(api.try_pool(fit, second, first, second), 200) == pooled


def test_a_subject_in_two_batches_is_one_independent_unit(api):
    records = {"unit": "observation", "subjects": np.arange(30) % 10}
    fit = api.fit(api.upload(scores(1), unit="observation"))
    batches = [
        api.upload(scores(n + 2), "test", **records, observations=np.arange(30) + 30 * n)
        for n in range(2)
    ]
    assert ok(api.try_pool(fit, *batches))["n_units"] == 10


def test_pooling_is_no_new_look_at_a_batch_that_the_fit_has_seen(api, fit):
    alone = api.evaluate(fit, first := batch(api, 0, 30))
    pooled = ok(api.try_pool(fit, first, second := batch(api, 30, 60)), 201)
    assert (pooled["status"], api.evaluation(alone)["looks_since"]) == ("primary", 0)
    assert api.matrix(first)["looks"] == api.matrix(second)["looks"] == 1
    assert api.items("/v1/evaluations", matrix=second["id"]) == [pooled]
    assert api.standing(fit)["n_rows"] == 60
    assert api.verification()["valid"]


def test_a_standing_pools_batches_that_were_evaluated_one_by_one(api, fit):
    for start in (0, 20, 40):
        api.evaluate(fit, batch(api, start, start + 20))
    standing = api.standing(fit)
    assert standing["score"] == approx(log_scores(fit, VALUES).sum())
    assert "in 3 batches of 60 rows in all: look 1 of 1" in standing["summary"]


def test_one_spent_batch_stops_the_pool_and_opens_nothing(api, fit):
    fresh, spent = batch(api, 0, 30), api.upload(scores(3), "test", subjects=range(100, 130))
    assert refused(api.try_pool(fit, fresh, spent), 409)["matrix_id"] == spent["id"]
    assert api.matrix(fresh)["state"] == "sealed"
    left = ok(api.try_pool(fit, fresh, spent, exclude_touched=True))
    assert (left["matrix_ids"], left["n_excluded"]) == ([fresh["id"]], 30)


@pytest.mark.parametrize("fields", [{"outcome": "mol/L"}, {"row_weights": [2] * 30}])
def test_batches_must_answer_one_question(api, fit, fields):
    batches = batch(api, 0, 30, outcome="ng/mL"), batch(api, 30, 60, **fields)
    refused(api.try_pool(fit, *batches), 409, "incompatible-test-set")


@pytest.mark.parametrize("choice", [{}, {"matrix_id": "a", "matrix_ids": ["a"]}])
def test_a_request_names_one_matrix_or_a_list(api, fit, choice):
    assert (
        "matrix_ids"
        in refused(api.post("/v1/evaluations", fit_id=fit["id"], **choice), 422)["detail"]
    )


def test_two_fits_are_compared_in_pairs_and_each_is_a_look(api, fit):
    rival, test = api.fit({"id": fit["matrix_id"]}, prior=5), batch(api, 0, 60)
    evaluation = api.evaluate(fit, test, against_fits=[rival["id"]])
    gaps = log_scores(fit, VALUES) - log_scores(rival, VALUES)
    comparison = evaluation["comparisons"][-1]
    assert (comparison["kind"], comparison["against"]) == ("fit", rival["id"])
    assert comparison["difference"] == approx(gaps.sum())
    assert comparison["standard_error"] == approx(np.sqrt(60) * gaps.std(ddof=1))
    assert (evaluation["look"], evaluation["looks_since"]) == (1, 1)
    alone = api.evaluate(rival, test)
    assert (alone["status"], alone["look"], alone["looks_since"]) == ("later_look", 2, 0)


def test_a_rival_is_held_to_the_same_rules(api, fit):
    api.evaluate(fit, test := batch(api, 0, 60))
    late = api.declare({"m0": 1})
    problem = refused(api.try_evaluate(fit, test, against_fits=[late["id"]]), 409)
    assert (problem["code"], late["id"] in problem["detail"]) == ("changed-after-look", True)
    refused(api.try_evaluate(fit, test, against_fits=[fit["id"]]), 422)


def test_a_rival_keeps_its_own_groups_however_they_are_spelled(api):
    values = np.tile([[-0.5, -3.0], [-3.0, -0.5]], (15, 1))
    stacking = api.upload(values + scores(1, 30, 2) / 9, attributes={"arm": [1, 2] * 15})
    pooled, by_arm = api.fit(stacking), api.fit(stacking, by="arm", shrinkage=0)
    test = api.upload(values + scores(2, 30, 2) / 9, "test", attributes={"arm": [1.0, 2.0] * 15})
    comparison = api.evaluate(pooled, test, against_fits=[by_arm["id"]])["comparisons"][-1]
    assert comparison["difference"] < -15


def test_subjects_that_were_left_out_are_not_called_shared(api, fit):
    test = api.upload(scores(2), "test", subjects=range(125, 155))
    evaluation = api.evaluate(fit, test, exclude_touched=True)
    assert (evaluation["shared_subjects"], evaluation["warnings"]) == (0, [])


def test_rows_without_weight_are_nothing_to_evaluate_on(api, fit):
    test = api.upload(scores(2), "test", subjects=range(125, 155), row_weights=[1] * 5 + [0] * 25)
    problem = refused(api.try_evaluate(fit, test, exclude_touched=True), 409, "test-set-spent")
    assert "exclude_touched" not in problem["remedies"]
    assert api.matrix(test)["looks"] == 0


def test_a_grown_test_set_pools_with_the_part_that_was_evaluated(api, fit):
    api.evaluate(fit, first := batch(api, 0, 30))
    pooled = ok(api.try_pool(fit, first, batch(api, 0, 60)), 201)
    assert (pooled["status"], pooled["n_rows"], pooled["n_excluded"]) == ("primary", 60, 0)
    assert api.standing(fit)["score"] == approx(log_scores(fit, VALUES).sum())


def test_batches_of_namesakes_are_pooled_whole_once_they_are_distinct(api, fit):
    first, second = batch(api, 0, 20), api.upload(scores(3), "test", subjects=range(30))
    (warning,) = ok(api.try_pool(fit, first, second))["warnings"]
    assert (warning["code"], warning["message"][:7]) == ("repeated-units", "20 rows")
    ok(api.try_distinct(first, second))
    assert ok(api.try_pool(fit, first, second), 201)["n_rows"] == api.standing(fit)["n_rows"] == 50
