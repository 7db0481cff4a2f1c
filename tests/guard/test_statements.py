"""Statements on the record: distinct, supersedes, exploratory and confirm."""

import numpy as np
import pytest
from pytest import approx

from tests.harness import ok, refitted, refused, scores
from tests.reference import REMIFENTANIL

IDS, TEST_IDS = {"subjects": range(30)}, {"subjects": range(100, 130)}
REASON = {"reason": "the scale was wrong"}


def codes(evaluation):
    return [warning["code"] for warning in evaluation["warnings"]]


def correcting(wrong):
    return {"supersedes": {"matrix_id": wrong["id"], **REASON}}


def test_a_modeller_may_part_namesakes_and_the_evaluation_says_so(team):
    _, modeller = team
    test, stacking = modeller.upload(scores(2), "test", **IDS), modeller.upload(scores(1), **IDS)
    for _ in range(2):
        parted = ok(modeller.try_distinct(stacking, test))
    assert (parted["overlaps"], parted["distinct_from"]) == ([], [test["id"]])
    fit = modeller.fit(stacking)
    (warning,) = modeller.evaluate(fit, test)["warnings"]
    assert warning["code"] == "declared-distinct"
    assert "modeller" in warning["message"]
    assert "another trial" in warning["message"]
    assert "untouched" not in modeller.standing(fit)["summary"]
    assert len(modeller.items("/v1/ledger", action="matrix.declared_distinct")) == 1


@pytest.mark.parametrize("ids", [IDS, {}], ids=["by id", "by row number"])
def test_only_an_admin_parts_rows_that_agree(team, ids):
    admin, modeller = team
    test, refit = admin.upload(scores(1), "test", **ids), admin.upload(refitted(scores(1)), **ids)
    refused(modeller.try_distinct(refit, test), 403)
    ok(admin.try_distinct(refit, test))


def test_a_statement_leaves_the_rows_that_are_equal_by_value(api):
    fit = api.fit(stacking := api.upload(scores(1), **IDS))
    test = api.upload(np.r_[scores(2, 27), scores(1)[:3]], "test", **IDS)
    assert ok(api.try_distinct(test, stacking))["units"]["spent"] == 3
    assert api.evaluate(fit, test, exclude_touched=True)["n_rows"] == 27


def test_no_statement_takes_back_a_spend(api):
    test, stacking = api.upload(scores(2), "test", **IDS), api.upload(scores(1), **IDS)
    ok(api.try_spend(stacking, test))
    refused(api.try_distinct(stacking, test), 409, "not-distinct")


def test_a_statement_is_made_whole_or_not_at_all(api):
    test, stacking = api.upload(scores(2), "test", **IDS), api.upload(scores(1), **IDS)
    refused(api.try_distinct(test, stacking, api.upload(scores(3), **TEST_IDS)), 422)
    assert api.matrix(test)["distinct_from"] == []


def test_one_cohort_voids_a_statement_and_discredits_what_relied_on_it(api):
    test, stacking = api.upload(scores(2), "test", **IDS), api.upload(scores(1), **IDS)
    ok(api.try_distinct(test, stacking))
    evaluation = api.evaluate(fit := api.fit(stacking), test)
    api.correct_cohort(test, "one")
    assert api.evaluation(evaluation)["status"] == "primary"
    api.correct_cohort(stacking, "ONE")
    discredited = api.evaluation(evaluation)
    assert (discredited["status"], codes(discredited)[0]) == ("discredited", "discredited")
    assert discredited["verdict"].startswith("Discredited")
    assert api.standing(fit)["status"] == "fitted_on_spent_test_set"
    assert api.verification()["valid"]


def test_a_wrong_scale_is_put_right_after_the_look(api):
    fit = api.fit(api.upload_files(REMIFENTANIL / "stacking.csv"))
    wrong = api.upload_files(REMIFENTANIL / "test.csv", role="test", scale="minus_two_log")
    first = api.evaluate(fit, wrong, confirm={"reason": "it must be right"})
    assert first["comparisons"][-1]["difference"] == approx(93.72, abs=0.005)
    assert (first["confirm"]["reason"], codes(first)) == (
        "it must be right",
        ["confirmed-implausible"],
    )

    statement = f'{{"matrix_id": "{wrong["id"]}", "reason": "not -2LL"}}'
    right = api.upload_files(REMIFENTANIL / "test.csv", role="test", supersedes=statement)
    second = api.evaluate(fit, right)
    assert (second["status"], second["look"], second["looks_since"]) == ("primary", 1, 0)
    assert second["comparisons"][-1]["difference"] == approx(32.86, abs=0.005)
    assert codes(second) == ["corrected-test-set"]
    assert api.evaluation(first)["status"] == "superseded"
    assert (api.matrix(right)["looks"], api.standing(fit)["score"]) == (1, second["score"])
    assert api.verification()["valid"]


@pytest.fixture
def looked(api):
    fit, test = api.fit(api.upload(scores(1), **IDS)), api.upload(scores(2), "test", **TEST_IDS)
    api.evaluate(fit, test)
    return fit, test


def test_a_correction_admits_no_fit_from_after_the_first_look(api, looked):
    late = api.fit({"id": looked[0]["matrix_id"]}, method="equal")
    right = api.upload(scores(3), "test", **TEST_IDS, **correcting(looked[1]))
    refused(api.try_evaluate(late, right), 409, "changed-after-look")


def test_a_correction_can_be_rerun_and_corrected(api, looked):
    fit, wrong = looked
    second = api.upload(scores(3), "test", **TEST_IDS, **correcting(wrong))
    api.evaluate(fit, second)
    third = api.upload(scores(4), "test", **TEST_IDS, **correcting(second))
    rerun = api.try_upload(scores(3), "test", **TEST_IDS, **correcting(wrong))
    assert ok(rerun, 200)["superseded_by"] == third["id"]
    assert api.evaluate(fit, third)["status"] == "primary"
    refused(api.try_upload(scores(5), "test", **TEST_IDS, **correcting(wrong)), 409, "superseded")
    refused(api.try_withdraw(third), 409, "matrix-in-use")
    assert api.verification()["valid"]


def test_a_mistaken_correction_can_be_undone(api, looked):
    _, first = looked
    second = api.upload(scores(3), "test", **TEST_IDS, **correcting(first))
    assert not api.upload(scores(2), "test", **TEST_IDS, **correcting(second))["superseded_by"]
    assert api.items("/v1/evaluations")[0]["status"] == "primary"
    assert api.verification()["valid"]


@pytest.mark.parametrize(
    ("values", "subjects"),
    [(scores(3, 29), range(100, 129)), (scores(3), range(101, 131)), (scores(2), range(100, 130))],
    ids=["a unit dropped", "a unit swapped", "nothing changed"],
)
def test_a_correction_holds_the_same_units_with_other_values(api, looked, values, subjects):
    refused(api.try_upload(values, "test", subjects=subjects, **correcting(looked[1])), 422)
    assert len(api.items("/v1/matrices")) == 2


def test_without_ids_a_correction_keeps_the_history_of_its_rows(api):
    fit, wrong = api.fit(api.upload(scores(1))), api.upload(scores(2), "test")
    api.evaluate(fit, wrong)
    assert api.upload(scores(3), "test", **correcting(wrong))["state"] == "opened"


def test_only_an_admin_supersedes(team):
    _, modeller = team
    wrong = modeller.upload(scores(2), "test")
    refused(modeller.try_upload(scores(3), "test", **correcting(wrong)), 403)


def test_a_late_model_is_scored_and_counts_toward_no_standing(api, looked):
    def with_a_late_model(values):
        return np.c_[values, refitted(values[:, 0])]

    fit = api.fit(api.upload(with_a_late_model(scores(1)), **IDS))
    test = api.upload(with_a_late_model(scores(2)), "test", **TEST_IDS)
    evaluation = ok(api.try_evaluate(fit, test, exploratory={"reason": "a new model"}), 201)
    assert (evaluation["status"], evaluation["look"]) == ("exploratory", 2)
    assert evaluation["verdict"].startswith("Exploratory")
    assert ok(api.try_evaluate(fit, test, exploratory=REASON), 200) == evaluation
    refused(api.try_evaluate(fit, test), 409, "changed-after-look")
    version = api.register("pk", fit)
    assert version["standing"]["status"] == "not_evaluated"
    assert version["evaluations"][0]["status"] == "exploratory"
    assert api.standing(looked[0])["total_looks"] == 2


def test_exploring_lifts_no_other_rule(api, looked):
    fit, test = looked
    ok(api.try_spend(test, test))
    options = {"exploratory": REASON, "confirm": REASON, "exclude_touched": True}
    refused(api.try_evaluate(fit, test, **options), 409, "test-set-spent")


def test_a_first_look_counts_even_if_it_is_called_exploratory(api):
    fit, test = api.fit(api.upload(scores(1))), api.upload(scores(2), "test")
    assert api.evaluate(fit, test, exploratory=REASON)["status"] == "primary"


def test_a_correction_of_a_spent_test_set_is_spent(api):
    wrong = api.upload(scores(2), "test")
    fit = ok(api.try_spend(api.upload(np.r_[scores(1), scores(2)]), wrong))
    for seed in (3, 4):
        wrong = api.upload(scores(seed), "test", **correcting(wrong))
        assert wrong["units"]["spent"] == 30
        refused(api.try_evaluate(fit, wrong), 409, "test-set-spent")
