"""A team's history, as release 0.1.0 stored it, under today's rules."""

import shutil
from pathlib import Path

import pytest

from stackledger.domain.ledger import identity
from tests.harness import Deployment, Service, ok, refused, scores
from tests.reference import PHENOBARB
from tests.storage.history_of_0_1_0 import honest_pipeline

HISTORY = Path(__file__).parent / "history_of_0.1.0"
PROJECTS = ("default", "honest", "cohorts", "renamed", "repeating", "forecasts")


@pytest.fixture
def stored(tmp_path):
    shutil.copytree(HISTORY, tmp_path / "data")
    with Deployment("sqlite", tmp_path) as deployment:
        yield deployment


def project(deployment, name):
    return Service(deployment.app().http, name)


def test_it_verifies_and_is_rechecked_once(stored):
    heads = []
    for _ in range(2):
        http = stored.app().http
        verifications = [Service(http, name).verification() for name in PROJECTS]
        assert all(verification["valid"] for verification in verifications)
        heads.append([verification["head"] for verification in verifications])
    assert heads[0] == heads[1]


def test_an_old_evaluation_is_in_its_test_sets_history(stored):
    api = project(stored, "cohorts")
    (evaluation,) = api.items("/v1/evaluations")
    newest, *_ = api.items("/v1/ledger", concerns=evaluation["matrix_id"])
    assert newest["concerns"] == evaluation["id"]


def test_an_edit_is_not_vouched_for_at_the_next_start(stored):
    project(stored, "honest")
    with stored.engine().begin() as connection:
        connection.exec_driver_sql("UPDATE projects SET description = 'new', needs_recheck = true")
    assert not project(stored, "honest").verification()["valid"]


def test_an_unchanged_pipeline_reruns_as_repeats(stored):
    api = project(stored, "honest")
    before = [api.items(f"/v1/{records}") for records in ("matrices", "fits", "evaluations")]
    reruns = {ok(response, 200)["id"] for response in honest_pipeline(api)}
    assert reruns == {record["id"] for records in before for record in records}
    assert [api.items(f"/v1/{kind}") for kind in ("matrices", "fits", "evaluations")] == before
    assert {evaluation["status"] for evaluation in before[2]} == {"primary"}


def test_its_fits_are_reproduced(stored):
    api = project(stored, "honest")
    for fit in api.items("/v1/fits"):
        assert ok(api.post(f"/v1/fits/{fit['id']}/verify"))["reproduced"]


def test_a_new_upload_gets_the_digest_that_it_got_then(stored):
    (then,) = project(stored, "cohorts").items("/v1/matrices", role="test")
    assert project(stored, None).upload_files(PHENOBARB / "test.csv")["sha256"] == then["sha256"]


def test_a_field_that_is_not_set_changes_no_identity():
    plan = {"models": ["A"], "options": {"method": "stacking"}}
    later = {"models": ["A"], "options": {"method": "stacking", "new": None}, "newer": ()}
    assert identity.fit_fingerprint(plan) == identity.fit_fingerprint(later)
    assert identity.fit_fingerprint(plan) != identity.fit_fingerprint(plan | {"newer": False})
    assert identity.matrix_digest({"n_rows": 2}) == identity.matrix_digest({"n_rows": 2, "k": None})


def test_an_evaluation_under_another_cohort_is_discredited(stored):
    api = project(stored, "cohorts")
    (evaluation,) = api.items("/v1/evaluations")
    assert (evaluation["status"], round(evaluation["score"], 1)) == ("discredited", -149.7)
    standing = ok(api.get("/v1/registry/pk/1", project="cohorts"))["standing"]
    assert standing["status"] == "fitted_on_spent_test_set"
    assert api.items("/v1/ledger")[0]["action"] == "project.rechecked"


def test_an_evaluation_that_looked_ahead_is_discredited(stored):
    api = project(stored, "forecasts")
    (evaluation,) = api.items("/v1/evaluations")
    assert evaluation["status"] == "discredited"
    rerun = api.try_evaluate({"id": evaluation["fit_id"]}, {"id": evaluation["matrix_id"]})
    refused(rerun, 409, "look-ahead")


def test_looks_under_new_model_names_are_counted(stored):
    found = project(stored, "renamed").items("/v1/evaluations")[::-1]
    assert [(each["status"], each["look"], each["looks_since"]) for each in found] == [
        ("primary", 1, 2),
        ("discredited", 2, 1),
        ("discredited", 3, 0),
    ]


def test_an_undecided_overlap_is_shown_until_someone_decides(stored):
    api = project(stored, "repeating")
    (evaluation,) = api.items("/v1/evaluations")
    fit, test = {"id": evaluation["fit_id"]}, {"id": evaluation["matrix_id"]}
    assert ok(api.try_evaluate(fit, test), 200)["warnings"][0]["code"] == "overlap-undecided"
    assert "may share rows" in api.standing(fit)["summary"]
    ok(api.try_distinct(test, *api.items("/v1/matrices", role="stacking")))
    assert "may share rows" not in api.standing(fit)["summary"]


def test_the_name_of_an_old_repeat_can_be_found(stored):
    (matrix,) = project(stored, "default").items("/v1/matrices", text="second", tag="nightly")
    assert matrix["name"] == "first name"


def test_a_project_that_cannot_be_rechecked_stops_until_it_is_mended(stored):
    with stored.engine().connect() as connection:
        blob = connection.exec_driver_sql(
            "SELECT layout ->> 'values_blob' FROM matrices WHERE cohort = 'POOLED'"
        ).scalar_one()
    next(stored.data_dir.glob(f"blobs/*/{blob}")).unlink()
    api = project(stored, "cohorts")
    stacking = api.upload(scores(1), subjects=range(100, 130))
    refused(api.try_fit(stacking), 500, "damaged-blob")
    ok(api.try_upload_files(PHENOBARB / "all_subjects.csv", cohort="POOLED"), 200)
    ok(api.try_fit(stacking), 201)
    assert api.items("/v1/evaluations")[0]["status"] == "discredited"
