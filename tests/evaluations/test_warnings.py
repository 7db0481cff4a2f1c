"""One scenario for each warning of an evaluation or a challenge."""

import shutil

import pytest

from tests.harness import Deployment, Service, ok, scores
from tests.reference import ROOT
from tests.warning_codes import codes, codes_in_source, codes_with_a_scenario, message_of

IDS, TEST_IDS = {"subjects": range(30)}, {"subjects": range(100, 130)}
BUDGET = {"challenges": {"budget": 5, "wins": 3}}


@pytest.fixture
def stacking(api):
    return api.upload(scores(1), **IDS)


@pytest.fixture
def fit(api, stacking):
    return api.fit(stacking)


@pytest.fixture
def rival(api, stacking):
    return api.fit(stacking, method="equal")


@pytest.fixture
def holdout(api):
    return api.upload(scores(2), "test", **TEST_IDS, **BUDGET)


def correct(api, wrong):
    statement = {"matrix_id": wrong["id"], "reason": "a scoring bug"}
    return api.upload(scores(3), "test", **TEST_IDS, supersedes=statement)


def test_every_warning_has_a_scenario():
    assert codes_in_source("domain.evaluations") == codes_with_a_scenario(__file__)


def test_every_warning_is_in_the_manual():
    manual = (ROOT / "docs/guard.md").read_text(encoding="utf-8").partition("## Warnings")[2]
    assert [
        code for code in codes_in_source("domain.evaluations") if f"`{code}`" not in manual
    ] == []


def test_a_first_look_at_new_subjects_has_no_warning(api, fit, holdout):
    assert api.evaluate(fit, holdout)["warnings"] == []


def test_a_challenge_on_new_subjects_has_no_warning(api, fit, rival, holdout):
    assert ok(api.try_challenge(fit, rival, holdout))["warnings"] == []


def test_a_test_set_without_ids_is_checked_by_its_values_alone(api, fit):
    evaluation = api.evaluate(fit, api.upload(scores(2), "test"))
    assert "Ids were not compared" in message_of(evaluation, "no-ids")
    assert (codes(evaluation), evaluation["checks"]) == (["no-ids"], ["values"])


def test_a_challenge_without_ids_says_so_too(api, fit, rival):
    challenge = ok(api.try_challenge(fit, rival, api.upload(scores(2), "test", **BUDGET)))
    assert "Ids were not compared" in message_of(challenge, "no-ids")


def test_subject_numbers_that_recur_in_another_cohort_are_counted(api):
    fit = api.fit(api.upload(scores(1), subjects=range(30), cohort="first study"))
    test = api.upload(scores(2), "test", subjects=range(10, 40), cohort="second study")
    message = message_of(api.evaluate(fit, test), "equal-ids-in-other-cohorts")
    assert message.startswith("20 test rows have ids of the stacking set")


def test_a_few_such_numbers_are_too_few_to_show_a_mistyped_cohort(api):
    fit = api.fit(api.upload(scores(1), subjects=range(30), cohort="first study"))
    test = api.upload(scores(2), "test", subjects=range(23, 53), cohort="second study")
    assert message_of(api.evaluate(fit, test), "too-few-to-tell").startswith("7 test rows")


def test_units_that_two_batches_hold_are_said_to_be_scored_once(api, fit, holdout):
    later = api.upload(scores(3), "test", subjects=range(120, 150))
    assert message_of(ok(api.try_pool(fit, holdout, later)), "repeated-units").startswith("10 rows")


def test_later_records_of_known_subjects_are_counted_by_subject(api):
    def records(subjects, observations):
        return {"unit": "observation", "subjects": [*subjects] * 3, "observations": observations}

    fit = api.fit(api.upload(scores(1), **records(range(10), range(30))))
    test = api.upload(scores(2), "test", **records(range(6, 16), range(30, 60)))
    message = message_of(api.evaluate(fit, test), "shared-subjects")
    assert message.startswith("4 of the test set's subjects are in the stacking set")


def test_a_cross_validated_test_set_has_its_scheme_named(api, fit):
    evaluation = api.evaluate(fit, api.upload(scores(2), "test", **TEST_IDS, scheme="kfold"))
    assert "scheme is kfold" in message_of(evaluation, "test-scheme-not-holdout")


def test_declared_weights_cannot_be_vouched_for(api, holdout):
    evaluation = api.evaluate(api.declare({"m0": 0.5, "m1": 0.5}), holdout)
    assert "declared by the caller" in message_of(evaluation, "declared-weights")


def test_a_challenge_warns_of_a_defender_whose_weights_were_declared(api, fit, holdout):
    challenge = ok(api.try_challenge(fit, api.declare({"m0": 1}), holdout))
    assert "declared by the caller" in message_of(challenge, "declared-weights")


def test_an_erased_stacking_set_leaves_the_scale_unchecked(api, stacking, fit, holdout):
    api.erase(stacking)
    message = message_of(api.evaluate(fit, holdout), "plausibility-not-checked")
    assert "The stacking set's values were erased" in message


def test_forecasts_are_not_checked_for_time_against_a_stacking_set_without_targets(api):
    fit = api.fit(api.upload(scores(1), unit="observation", **IDS))
    times = {"origins": range(30), "targets": range(1, 31)}
    test = api.upload(scores(2), "test", unit="observation", **TEST_IDS, **times)
    message = message_of(api.evaluate(fit, test), "time-not-checked")
    assert "`targets` on the stacking set" in message


def test_a_statement_that_namesakes_are_distinct_is_quoted(api, stacking, fit):
    test = api.upload(scores(2), "test", **IDS)
    ok(api.try_distinct(test, stacking))
    message = message_of(api.evaluate(fit, test), "declared-distinct")
    assert f"local's statement that {test['id']} holds other units" in message
    assert message.endswith(f"than {stacking['id']}: another trial")


def test_a_correction_names_the_test_set_that_it_replaced(api, fit, holdout):
    api.evaluate(fit, holdout)
    message = message_of(api.evaluate(fit, correct(api, holdout)), "corrected-test-set")
    assert message == f"local put this test set in the place of {holdout['id']}: a scoring bug"


def test_an_evaluation_is_superseded_with_its_test_set(api, fit, holdout):
    evaluation = api.evaluate(fit, holdout)
    correct(api, holdout)
    assert "this counts nowhere" in message_of(api.evaluation(evaluation), "superseded")


def test_a_confirmed_test_set_keeps_the_suspicion_and_the_reason(api, fit):
    flipped = api.upload(-scores(2), "test", **TEST_IDS)
    evaluation = api.evaluate(fit, flipped, confirm={"reason": "a narrower assay"})
    message = message_of(evaluation, "confirmed-implausible")
    assert "sign" in message
    assert message.endswith("It was confirmed as right: a narrower assay")


def test_an_evaluation_counts_the_challenges_that_came_before(api, fit, rival, holdout):
    ok(api.try_challenge(fit, rival, holdout))
    ok(api.try_challenge(rival, fit, holdout))
    message = message_of(api.evaluate(fit, holdout), "after-challenges")
    assert "had answered 2 of their challenges" in message


def test_the_second_fit_on_a_test_set_is_a_later_look(api, fit, rival, holdout):
    api.evaluate(fit, holdout)
    assert "This is look 2 at" in message_of(api.evaluate(rival, holdout), "later-look")


def test_a_fit_from_after_the_look_is_exploratory_and_gives_its_reason(api, stacking, fit, holdout):
    api.evaluate(fit, holdout)
    late = api.fit(stacking, prior=2)
    evaluation = api.evaluate(late, holdout, exploratory={"reason": "Does a prior help?"})
    message = message_of(evaluation, "exploratory")
    assert message.endswith("counts toward no standing. Its reason: Does a prior help?")


def test_a_corrected_cohort_that_reveals_an_overlap_discredits_the_evaluation(api):
    fit = api.fit(api.upload(scores(1), **IDS, cohort="trial"))
    test = api.upload(scores(2), "test", **IDS, cohort="trail")
    evaluation = api.evaluate(fit, test)
    api.correct_cohort(test, "trial")
    assert "had been fitted on" in message_of(api.evaluation(evaluation), "discredited")


def test_an_old_evaluation_on_rows_that_may_be_shared_is_undecided(tmp_path):
    """Such a request is now refused, so only a record of release 0.1.0 has this warning."""
    shutil.copytree(ROOT / "tests/storage/history_of_0.1.0", tmp_path / "data")
    with Deployment("sqlite", tmp_path) as deployment:
        (evaluation,) = Service(deployment.app().http, "repeating").items("/v1/evaluations")
    assert "the very same numbers" in message_of(evaluation, "overlap-undecided")


def test_row_weights_on_the_test_set_alone(api, fit):
    evaluation = api.evaluate(fit, api.upload(scores(2), "test", row_weights=range(1, 31)))
    assert "the stacking set has none" in message_of(evaluation, "fitted-without-row-weights")
