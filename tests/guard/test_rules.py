import json

import numpy as np
import pytest
from pytest import approx
from sqlalchemy import event, exc

from tests.harness import names, ok, refused, scores


@pytest.fixture
def job(api):
    """A fit and a sealed test set."""
    stacking = api.upload(scores(1), subjects=range(30))
    return api.fit(stacking), api.upload(scores(2), "test", subjects=range(100, 130))


def actions(api):
    return [entry["action"] for entry in api.items("/v1/ledger")]


def test_a_stacking_set_is_not_a_test_set(api, job):
    refused(api.try_evaluate(job[0], {"id": job[0]["matrix_id"]}), 409, "not-a-test-set")
    assert actions(api)[0] == "evaluation.refused"


def test_a_test_set_is_sealed_then_opened_then_spent(api, job):
    fit, test = job
    assert test["state"] == "sealed"
    evaluation = ok(api.try_evaluate(fit, test), 201)
    assert ok(api.try_evaluate(fit, test), 200) == evaluation
    assert api.matrix(test)["state"] == "opened"
    assert evaluation["ledger_head"]["hash"] == api.items("/v1/ledger")[1]["hash"]

    assert refused(api.try_fit(test), 409, "would-spend-test-set")["test_sets"] == [test["id"]]
    refit = ok(api.try_spend(test, test), 201)
    assert ok(api.try_fit(test), 200) == refit
    assert api.matrix(test)["state"] == "spent"
    detail = refused(api.try_evaluate(fit, test), 409, "test-set-spent")["detail"]
    assert all(part in detail for part in (refit["id"], evaluation["id"], "30 of the 30", "local"))
    refused(api.try_evaluate(fit, test, exclude_touched=True), 409, "test-set-spent")
    assert ok(api.get(f"/v1/evaluations/{evaluation['id']}")) == evaluation
    assert {"fit.refused", "test_set.spent", "evaluation.repeated"} <= set(actions(api))


def test_a_test_set_uploaded_after_a_fit_on_its_units_is_spent_from_the_start(api, job):
    late = api.upload(scores(1)[::-1], "test", cohort="other")
    assert late["state"] == "spent"
    assert "values" in refused(api.try_evaluate(job[0], late), 409, "test-set-spent")["detail"]


def test_fits_recorded_before_the_first_look_get_numbered_looks(api, job):
    fit, test = job
    rival = api.fit({"id": fit["matrix_id"]}, method="equal")
    first, second = api.evaluate(fit, test), api.evaluate(rival, test)
    assert (first["look"], second["look"]) == (1, 2)
    assert [e["looks_since"] for e in api.items("/v1/evaluations")] == [0, 1]


def test_weights_from_after_the_first_look_are_refused_whether_fitted_or_declared(api, job):
    fit, test = job
    stacking = {"id": fit["matrix_id"]}
    rival = api.fit(stacking, method="equal")
    first, _ = api.evaluate(fit, test), api.evaluate(rival, test)
    for late in (api.fit(stacking, method="best"), api.declare({"m0": 1})):
        problem = refused(api.try_evaluate(late, test), 409, "changed-after-look")
        assert first["id"] in problem["detail"]


def test_units_that_are_scored_again_after_a_look_stay_opened(api, job):
    fit, test = job
    api.evaluate(fit, test)
    rescored = api.upload(scores(3), "test", subjects=range(100, 130))
    assert rescored["state"] == "opened"
    refused(api.try_evaluate(fit, rescored), 409, "changed-after-look")


def test_touched_units_can_be_left_out(api, job):
    values = np.r_[scores(4, 10), scores(5, 5)]
    test = api.upload(values, "test", subjects=[*range(200, 210), *range(5)])
    assert refused(api.try_evaluate(job[0], test), 409)["n_units"] == 5
    evaluation = api.evaluate(job[0], test, exclude_touched=True)
    assert (evaluation["n_rows"], evaluation["n_excluded"]) == (10, 5)
    weights = list(job[0]["weights"].values())
    assert evaluation["score"] == approx(np.log(np.exp(values[:10]) @ weights).sum())


def test_state_is_not_inherited_through_a_third_matrix(api, job):
    bridge = api.upload(scores(6, 2), "test", subjects=[0, 100])
    assert bridge["state"] == "spent"
    assert api.matrix(job[1])["state"] == "sealed"
    api.evaluate(*job)


def test_spending_must_name_every_test_set_and_no_other(api, job):
    _, test = job
    other, unrelated = api.upload(scores(7), "test"), api.upload(scores(8), "test")
    both = api.upload(np.r_[scores(2), scores(7)])
    problem = refused(api.try_spend(both, test), 409, "would-spend-test-set")
    assert problem["test_sets"] == [test["id"], other["id"]]
    refused(api.try_spend(both, test, other, unrelated), 422)
    assert ok(api.try_spend(both, test, other))["spend"]["reason"] == "final refit"


def test_only_an_admin_spends_units_that_were_never_evaluated(service):
    admin = service.issue("admin")
    modeller = admin.issue("modeller", name="pipeline")
    fit = modeller.fit(modeller.upload(scores(1)))
    opened, sealed = modeller.upload(scores(2), "test"), modeller.upload(scores(3), "test")
    modeller.evaluate(fit, opened)
    assert ok(modeller.try_spend(opened, opened))["actor"] == "pipeline"
    refused(modeller.try_spend(sealed, sealed), 403)
    ok(admin.try_spend(sealed, sealed), 201)


@pytest.mark.parametrize(
    "fields",
    [
        {"unit": "observation"},
        {"scale": "prediction", "y": range(30)},
        {"outcome": "mol/L"},
        {"history": "earlier samples"},
        {"models": ["m0", "x", "y", "z"]},
        {"project": "default"},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_incompatible_test_sets_stay_sealed(api, fields):
    fit = api.fit(api.upload(scores(1), outcome="ng/mL", history="none"), method="equal")
    uploader = type(api)(api.http) if "project" in fields else api
    test = uploader.upload(scores(909), "test", **fields)
    refused(api.try_evaluate(fit, test), 409, "incompatible-test-set")
    assert api.matrix(test)["state"] == "sealed"


def test_models_are_matched_by_name_and_a_zero_weight_may_be_missing(api):
    fit = api.declare({"A": 0.5, "B": 0.5, "C": 0})
    test = api.upload([[0.9, 0.2, 0.6]], "test", models=["D", "B", "A"], scale="density")
    evaluation = api.evaluate(fit, test)
    assert evaluation["score"] == approx(np.log(0.4))
    assert {comparison["against"] for comparison in evaluation["comparisons"]} == {"A", "B"}


def test_a_test_row_that_every_model_rules_out_is_counted_as_impossible(api):
    fit = api.declare({"A": 0.5, "B": 0.5})
    test = api.upload([[0.6, 0.2], [0, 0]], "test", models=["A", "B"], scale="density")
    evaluation = api.evaluate(fit, test)
    assert (evaluation["score"], evaluation["impossible_rows"]) == ("-Infinity", 1)


def test_an_evaluation_reports_what_no_rule_can_decide(api):
    records = {"unit": "observation", "subjects": list(range(10)) * 3}
    fit = api.fit(api.upload(scores(1), **records, observations=range(30)))
    test = api.upload(scores(2), "test", **records, observations=range(30, 60), scheme="kfold")
    evaluation = api.evaluate(fit, test)
    assert (evaluation["checks"], evaluation["shared_subjects"]) == (["ids", "values"], 10)
    codes = {warning["code"] for warning in evaluation["warnings"]}
    assert codes == {"test-scheme-not-holdout", "shared-subjects"}


def test_records_without_ids_are_checked_by_their_values_alone(api):
    records = {"unit": "observation", "subjects": list(range(10)) * 3, "observations": range(30)}
    fit = api.fit(api.upload(scores(1), **records))
    test = api.upload(scores(3), "test", unit="observation")
    assert api.evaluate(fit, test)["checks"] == ["values"]


def test_sealed_values_leave_by_no_route(api, job):
    fit, test = job
    holder = api.upload(np.r_[scores(9), scores(2)[:1]])
    for matrix in (test, holder):
        refused(api.get(f"/v1/matrices/{matrix['id']}/values"), 409, "sealed")
    public = [api.items("/v1/matrices"), api.items("/v1/ledger"), api.try_fit(holder).json()]
    digits = [f"{abs(value):.9f}"[:8] for value in (*scores(2).ravel(), *scores(2).sum(axis=0))]
    assert not [value for value in digits if value in json.dumps(public)]
    api.evaluate(fit, test)
    assert ok(api.get(f"/v1/matrices/{test['id']}/values"))["values"] == scores(2).tolist()


def test_a_failed_spend_says_nothing_of_sealed_rows(api):
    test = api.upload([[-1, -2], [-np.inf, -np.inf]], "test", subjects=["first", "second"])
    assert "second" not in refused(api.try_spend(test, test), 422)["detail"]
    assert api.matrix(test)["state"] == "sealed"


def test_downloading_a_stacking_matrix_is_a_look_at_its_units(api, job):
    seen = api.upload(scores(10))
    ok(api.get(f"/v1/matrices/{seen['id']}/values"))
    test = api.upload(scores(10), "test")
    assert (
        "download" in refused(api.try_evaluate(job[0], test), 409, "changed-after-look")["detail"]
    )


def test_a_withdrawn_matrix_blocks_nothing(api):
    wrong, right = api.upload(scores(11), "test"), api.upload(scores(11))
    refused(api.try_fit(right), 409)
    assert ok(api.try_withdraw(wrong))["withdrawn"]
    api.fit(right)
    assert ok(api.try_upload(scores(11), "test"), 201)["state"] == "spent"


def test_a_withdrawn_matrix_gives_nothing(api, job):
    fit, test = job
    ok(api.try_withdraw(test))
    refused(api.get(f"/v1/matrices/{test['id']}/values"), 409, "withdrawn")
    refused(api.try_evaluate(fit, test), 409, "withdrawn")


def test_a_fitted_matrix_cannot_be_withdrawn(api):
    api.fit(matrix := api.upload(scores(11)))
    refused(api.try_withdraw(matrix), 409, "matrix-in-use")


WIDE, PRIVATE = scores(1, 200, 12), {"attributes": {"site": ["private"] * 200}}


def fit_and_erase(api):
    matrix = api.upload(WIDE, **PRIVATE)
    fit = api.fit(matrix)
    assert api.erase(matrix)["erased"]
    return matrix, fit


def test_erasing_takes_the_values_and_attributes_off_the_disk(service, deployment):
    fit_and_erase(service)
    left = b"".join(path.read_bytes() for path in deployment.data_dir.glob("blobs/*/*"))
    assert len(left) < WIDE.nbytes / 2
    assert WIDE[0, 0].tobytes() not in left
    assert b"private" not in left
    assert service.verification()["valid"]


def test_an_erased_matrix_can_be_neither_fitted_nor_downloaded(api):
    matrix, _ = fit_and_erase(api)
    refused(api.try_fit(matrix, method="equal"), 409, "erased")
    refused(api.get(f"/v1/matrices/{matrix['id']}/values"), 409, "erased")


@pytest.mark.parametrize(
    ("copy", "models"),
    [
        pytest.param(WIDE[5:9] + 3, names(12), id="a shifted part"),
        pytest.param(WIDE[::-1], [f"new {name}" for name in names(12)], id="reversed and renamed"),
    ],
)
def test_a_copy_of_an_erased_matrix_is_still_spent(api, copy, models):
    fit_and_erase(api)
    assert api.upload(copy, "test", models=models)["units"]["spent"] == len(copy)
    assert api.verification()["valid"]


def test_the_same_upload_restores_an_erased_matrix(api):
    matrix, fit = fit_and_erase(api)
    restored = ok(api.try_upload(WIDE, **PRIVATE), 200)
    assert (restored["id"], restored["erased"]) == (matrix["id"], False)
    assert ok(api.post(f"/v1/fits/{fit['id']}/verify"))["reproduced"]
    assert api.verification()["valid"]


def test_an_erased_matrix_is_known_by_the_models_that_were_fitted(api):
    values, models = scores(1, 40, 9), list("ABCDEFGHI")
    matrix = api.upload(values, models=models)
    fit = api.fit(matrix, models=["G", "H"])
    api.erase(matrix)
    test = api.upload(values[:, 6:8], "test", models=["G", "H"])
    refused(api.try_evaluate(fit, test), 409, "test-set-spent")


def test_an_outcome_outside_the_domain_of_the_loss_is_refused_on_the_record(api):
    fit = api.fit(api.upload(-scores(1), scale="prediction", y=range(1, 31)), loss="gamma")
    test = api.upload(-scores(2), "test", scale="prediction", y=[0, 5] * 15)
    assert "positive" in refused(api.try_evaluate(fit, test), 422)["detail"]
    assert len(api.items("/v1/ledger", action="evaluation.refused", concerns=test["id"])) == 1
    assert api.matrix(test)["state"] == "sealed"


def test_erasing_spares_another_matrix_with_the_same_values(api):
    first, second = api.upload(scores(1)), api.upload(scores(1), subjects=range(30))
    api.erase(first)
    assert api.fit(second)["n_rows"] == 30


def test_a_failed_commit_returns_no_score(service):
    fit, test = service.fit(service.upload(scores(1))), service.upload(scores(2), "test")
    engine = service.http.app.state.store.database.engine

    def fail(_connection):
        raise exc.OperationalError("COMMIT", None, OSError("disk gone"))

    event.listen(engine, "commit", fail)
    assert "score" not in refused(service.try_evaluate(fit, test), 503)
    event.remove(engine, "commit", fail)
    assert service.matrix(test)["state"] == "sealed"
    assert ok(service.try_evaluate(fit, test), 201)["look"] == 1
