import json

import numpy as np
import pytest
from pytest import approx

from stackledger import stacking
from tests.harness import (
    LONG_JOB,
    LONG_JOB_REPLICATES,
    jsonable,
    names,
    ok,
    refused,
    scores,
    wait_until,
)


def in_process(values, kind, **requested):
    data = stacking.Dataset(
        tuple(names(values.shape[1])), np.asfortranarray(values), row_noun="subject"
    )
    options = stacking.resolve_options("scores", data.models)
    analysis = stacking.resolve_analysis(kind, options, n_rows=len(values), **requested)
    return json.loads(json.dumps(jsonable(stacking.run_analysis(data, options, analysis))))


@pytest.fixture(scope="module")
def uninterrupted():
    return in_process(LONG_JOB, "bootstrap", replicates=LONG_JOB_REPLICATES)


@pytest.mark.parametrize("kind", ["bootstrap", "influence", "drop_model", "cross_validation"])
def test_the_server_gives_the_result_that_the_library_does(live_server, kind):
    api = live_server.in_new_project(f"analyses-{kind}")
    values = scores(2)
    done = api.finished(api.start_analysis(api.fit(api.upload(values)), kind))
    assert (done["status"], done["progress"]) == ("done", 1)
    assert done["result"] == in_process(values, kind)


def test_a_total_profile_finds_the_sum_of_the_true_weights(live_server):
    api = live_server.in_new_project("profiling")
    values = scores(2)
    fit = api.fit(api.upload(values, scale="prediction", y=values @ [0.5, 0.5, 0.25, 0]))
    profile = api.finished(api.start_analysis(fit, "total_profile", totals=[1, 1.25, 1.5]))
    assert profile["result"]["best_total"] == approx(1.25)


def test_a_total_profile_of_scores_is_refused(api):
    fit = api.fit(api.upload(scores(2)))
    refused(api.post(f"/v1/fits/{fit['id']}/analyses", kind="total_profile"), 422)


def test_a_running_analysis_can_be_cancelled(live_server):
    api = live_server.in_new_project("cancelling")
    fit = api.fit(api.upload(LONG_JOB))
    slow = [api.start_analysis(fit, "bootstrap", replicates=100_000, seed=seed) for seed in (1, 2)]
    wait_until(lambda: api.analysis(slow[1])["status"] == "running")
    for analysis in slow:
        assert ok(api.send("DELETE", f"/v1/analyses/{analysis['id']}"))["status"] == "cancelled"
    assert api.finished(api.start_analysis(fit, "drop_model"), 20)["status"] == "done"
    assert api.analysis(slow[0])["result"] is None


def test_an_analysis_killed_with_its_server_finishes_after_a_restart(deployment, uninterrupted):
    first = deployment.server()
    analysis = first.running_bootstrap(first.fit(first.upload(LONG_JOB)))
    first.kill()
    second = deployment.server(worker_timeout_seconds=1)
    assert second.finished(analysis)["result"] == uninterrupted


def test_another_worker_takes_over_from_one_that_was_stopped(service, deployment, uninterrupted):
    fit = service.fit(service.upload(LONG_JOB))
    worker = deployment.spawn("worker")
    analysis = service.running_bootstrap(fit)
    worker.terminate()
    assert worker.wait(30) == 0
    deployment.spawn("worker", worker_timeout_seconds=1)
    assert service.finished(analysis)["result"] == uninterrupted


def test_an_analysis_fails_if_its_matrix_is_erased_while_it_waits(service, deployment):
    matrix = service.upload(scores(3))
    analysis = service.start_analysis(service.fit(matrix), "influence")
    service.erase(matrix)
    failed = deployment.app(run_jobs=True).finished(analysis)
    assert (failed["status"], failed["error"]["code"]) == ("failed", "erased")
