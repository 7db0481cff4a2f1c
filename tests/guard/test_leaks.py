"""Ways in which real teams got a flattering score, each closed."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

from tests.harness import ok, refitted, refused, scores
from tests.reference import DATA, PHENOBARB, PHENOBARB_FIVE, REMIFENTANIL, needs_reference_data


def phenobarb(api, name, role="stacking", **fields):
    return api.upload_files(PHENOBARB / f"{name}.csv", role=role, **fields)


def test_the_honest_score_of_phenobarb(api):
    test = phenobarb(api, "test", "test", cohort="PHENO-01")
    fit = api.fit(phenobarb(api, "stacking", cohort="PHENO01"), models=PHENOBARB_FIVE)
    assert api.evaluate(fit, test)["score"] == approx(-151.86, abs=0.005)
    assert api.standing(fit)["summary"].endswith("Evaluated on an untouched test set: look 1 of 1.")


@pytest.mark.parametrize("cohort", ["PHENO01", "POOLED"])
def test_another_cohort_does_not_hide_sealed_infants(api, cohort):
    phenobarb(api, "test", "test", cohort="PHENO-01")
    everyone = phenobarb(api, "all_subjects", cohort=cohort)
    problem = refused(api.try_fit(everyone), 409, "would-spend-test-set")
    assert (problem["overlaps"][0]["n_units"], problem["units"][:3]) == (19, ["1", "4", "7"])


def test_another_cohort_does_not_hide_fitted_infants(api):
    fit = api.fit(phenobarb(api, "all_subjects", cohort="POOLED"))
    test = phenobarb(api, "test", "test", cohort="PHENO-01")
    refused(api.try_evaluate(fit, test), 409, "test-set-spent")


def test_r_row_names_do_not_hide_sealed_infants(api):
    phenobarb(api, "test", "test")
    text = (PHENOBARB / "all_subjects.csv").read_text().replace('"id"', '""')
    refused(api.try_fit(api.upload_files(("all.csv", text.encode()))), 409, "would-spend-test-set")


def test_renamed_models_give_no_fresh_look_and_no_free_fit(api):
    def run(number, name, role):
        frame = pl.read_csv(PHENOBARB / f"{name}.csv")
        frame = frame.rename(lambda column: column if column == "id" else f"{column}_v{number}")
        return api.upload_files(("scores.csv", frame.write_csv().encode()), role=role)

    api.evaluate(api.fit(run(1, "stacking", "stacking")), run(1, "test", "test"))
    second = api.fit(run(2, "stacking", "stacking")), run(2, "test_refitted", "test")
    refused(api.try_evaluate(*second), 409, "changed-after-look")
    refused(api.try_fit(run(3, "test_refitted", "stacking")), 409, "would-spend-test-set")


def test_a_wrong_scale_costs_no_look(api):
    fit = api.fit(api.upload_files(REMIFENTANIL / "stacking.csv"))
    wrong = api.upload_files(REMIFENTANIL / "test.csv", role="test", scale="minus_two_log")
    problem = refused(api.try_evaluate(fit, wrong), 409, "implausible-test-set")
    assert "declared as minus_two_log" in problem["cause"]
    assert (api.matrix(wrong)["state"], api.matrix(wrong)["looks"]) == ("sealed", 0)
    right = api.evaluate(fit, api.upload_files(REMIFENTANIL / "test.csv", role="test"))
    assert right["status"] == "primary"
    assert right["comparisons"][-1]["difference"] == approx(32.86, abs=0.005)


@needs_reference_data
def test_probabilities_declared_as_logs_are_stopped(api):
    fields = {"unit": "observation", "ignore": "observed_class"}
    fit = api.fit(api.upload_files(DATA / "glass/stacking.csv", scale="density", **fields))
    wrong = api.upload_files(DATA / "glass/test.csv", role="test", **fields)
    assert "probabilities" in refused(api.try_evaluate(fit, wrong), 409)["cause"]


def test_one_wrong_batch_stops_them_all(api):
    fit = api.fit(api.upload(scores(1)))
    good, flipped = api.upload(scores(2), "test"), api.upload(-scores(3), "test")
    problem = refused(api.try_pool(fit, good, flipped), 409, "implausible-test-set")
    assert problem["matrix_id"] == flipped["id"]
    assert api.matrix(good)["state"] == "sealed"


def test_a_modeller_cannot_withdraw_an_admins_test_set(team):
    admin, modeller = team
    test, copy = admin.upload(scores(1), "test"), modeller.upload(scores(1))
    refused(modeller.try_withdraw(test), 403)
    refused(modeller.try_fit(copy), 409, "would-spend-test-set")
    assert ok(modeller.try_withdraw(copy))["withdrawn"]
    assert ok(admin.try_withdraw(modeller.upload(scores(2))))["withdrawn"]


def test_a_modeller_cannot_withdraw_what_an_admin_uploaded_too(team):
    admin, modeller = team
    test = modeller.upload(scores(1), "test")
    ok(admin.try_upload(scores(1), "test"), 200)
    refused(modeller.try_withdraw(test), 403)


def test_withdrawing_a_spent_test_set_takes_back_no_spend(api):
    test = api.upload(scores(1), "test")
    fit = ok(api.try_spend(api.upload(scores(1)), test))
    before = api.register("pk", fit)["standing"]
    ok(api.try_withdraw(test))
    assert before["status"] == "fitted_on_spent_test_set"
    assert ok(api.get("/v1/registry/pk/1", project=api.project))["standing"] == before


def test_a_test_set_withdrawn_in_time_was_never_spent(api):
    test, stacking = api.upload(scores(1), "test"), api.upload(scores(1))
    ok(api.try_withdraw(test))
    assert api.standing(api.fit(stacking))["status"] == "not_evaluated"


@pytest.mark.parametrize(
    ("role", "fields"),
    [("test", {}), ("test", {"scheme": "kfold"}), ("stacking", {"scheme": "holdout"})],
)
def test_a_row_that_the_models_were_trained_on_is_refused(api, role, fields):
    response = api.try_upload(scores(1), role, subjects=range(30), trained_on=["07", 99], **fields)
    assert refused(response, 422)["units"] == ["7"]
    assert api.items("/v1/matrices") == []


def test_cross_validated_rows_may_have_been_trained_on(api):
    matrix = api.upload(scores(1), subjects=range(30), trained_on=range(30), scheme="kfold")
    assert matrix["n_trained_on"] == 30


def test_training_ids_may_name_single_records(api):
    records = {"unit": "observation", "subjects": ["a", "a"], "observations": [3, 4]}
    ok(api.try_upload(scores(1, 2), "test", **records, trained_on=["a/1", "a/2"]), 201)
    refused(api.try_upload(scores(1, 2), "test", **records, trained_on=["a/3"]), 422)


@pytest.mark.parametrize(
    ("stacking_ids", "test_ids"),
    [({}, {}), ({"subjects": range(30)}, {}), ({}, {"subjects": range(30)})],
)
def test_untouched_is_said_only_where_ids_were_compared(api, stacking_ids, test_ids):
    fit = api.fit(api.upload(scores(1), **stacking_ids))
    evaluation = api.evaluate(fit, api.upload(scores(2), "test", **test_ids))
    assert (evaluation["checks"], evaluation["warnings"][0]["code"]) == (["values"], "no-ids")
    summary = api.standing(fit)["summary"]
    assert summary.endswith("Evaluated on a test set (ids were not compared): look 1 of 1.")


def test_declared_weights_are_not_vouched_for(api):
    fit = api.declare({"m0": 1})
    api.evaluate(fit, api.upload(scores(2), "test", subjects=range(30)))
    assert "untouched" not in api.standing(fit)["summary"]


def test_counts_under_another_cohort_are_mentioned(api):
    fit = api.fit(api.upload(scores(1), subjects=range(30), cohort="one"))
    evaluation = api.evaluate(fit, api.upload(scores(2), "test", subjects=range(30), cohort="two"))
    assert [warning["code"] for warning in evaluation["warnings"]] == ["equal-ids-in-other-cohorts"]
    assert (evaluation["checks"], evaluation["shared_subjects"]) == (["ids", "values"], 0)


def test_erasing_does_not_hide_a_refit_under_another_cohort(api):
    values = scores(1, 60) * np.random.default_rng(0).gamma(2, size=(60, 1))
    stacking = api.upload(values, subjects=range(60), cohort="one")
    api.fit(stacking)
    api.erase(stacking)
    assert (
        api.upload(refitted(values), "test", subjects=range(60), cohort="two")["state"] == "spent"
    )


def test_ids_of_another_kind_are_not_said_to_be_compared(api):
    fit = api.fit(api.upload(scores(1), subjects=range(30)))
    test = api.upload(scores(2), "test", subjects=[f"INF-{number}" for number in range(30)])
    assert api.evaluate(fit, test)["checks"] == ["values"]


def test_a_few_counts_under_another_cohort_are_not_vouched_for(api):
    fit = api.fit(api.upload(scores(1), subjects=range(30), cohort="PHENO01"))
    api.evaluate(fit, api.upload(scores(2, 11), "test", subjects=range(11), cohort="PHENO-01"))
    assert "untouched" not in api.standing(fit)["summary"]
