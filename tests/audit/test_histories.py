"""Which entries belong to a record's history."""

from tests.dashboard.pages import page_of
from tests.harness import ok, scores

REFUSED = ["evaluation.refused", "challenge.refused"]


def actions(api, record):
    return [entry["action"] for entry in api.items("/v1/ledger", concerns=record["id"], limit=3)]


def test_a_fits_refusals_are_in_its_lineage_and_its_entries(trial):
    lineage = ok(trial.api.get(f"/v1/fits/{trial.fit['id']}/lineage"))
    assert [entry["action"] for entry in lineage["refusals"]] == REFUSED
    assert actions(trial.api, trial.fit)[::-1] == [
        "fit.recorded",
        *REFUSED,
        "challenge.answered",
        "evaluation.recorded",
        "registry.version_registered",
        *["analysis.started"] * 4,
        *["analysis.ended"] * 3,
    ]


def test_a_refusal_is_in_the_lineage_of_a_rival_and_on_its_page(trial):
    (refusal,) = ok(trial.api.get(f"/v1/fits/{trial.rival['id']}/lineage"))["refusals"]
    assert refusal["action"] == "challenge.refused"
    assert "Challenge refused" in page_of(trial.api, trial.rival).one("ol", "lineage").text


def test_an_export_holds_a_refusal_by_a_test_set_that_the_fit_never_scored(api):
    fit, other = api.fit(api.upload(scores(1))), api.fit(api.upload(scores(2)))
    assert api.try_evaluate(fit, api.upload(scores(1), "test")).status_code == 409

    def refusals(of):
        entries = ok(api.get(f"/v1/fits/{of['id']}/export"))["ledger"]
        return [entry["details"]["code"] for entry in entries if entry["action"] in REFUSED]

    assert (refusals(fit), refusals(other)) == (["test-set-spent"], [])


def test_a_test_sets_history_has_its_evaluations_and_challenges(trial):
    assert actions(trial.api, trial.test)[:3] == [
        "evaluation.further_look",
        "evaluation.recorded",
        "challenge.answered",
    ]
    assert trial.evaluation["id"] in page_of(trial.api, trial.test).one("ol", "ledger").text


def test_each_batch_has_the_evaluation_that_pooled_it(api):
    fit = api.declare({"m0": 1})
    batches = [api.upload(scores(seed), "test") for seed in (1, 2)]
    pooled = ok(api.try_pool(fit, *batches))
    for batch in batches:
        assert api.items("/v1/ledger", concerns=batch["id"])[0]["concerns"] == pooled["id"]
