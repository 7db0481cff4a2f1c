"""Several processes on one PostgreSQL database."""

import numpy as np
import pytest

from tests.harness import LONG_JOB, Deployment, Service, npy, ok, refused, scores, wait_until
from tests.server.peers import s3_bucket
from tests.server.traffic import assert_kept, run_pipeline


@pytest.fixture
def site(backend, tmp_path):
    if backend != "postgresql":
        pytest.skip("replicas need PostgreSQL")
    with Deployment(backend, tmp_path) as deployment:
        yield deployment


def test_replicas_start_together_and_a_killed_workers_job_is_picked_up(site):
    replicas = [site.server(wait=False, run_jobs=False) for _ in range(2)]
    doomed = site.spawn("worker")
    one, other = (replica.wait() for replica in replicas)
    assert [project["name"] for project in other.items("/v1/projects")] == ["default"]

    fit = other.fit(one.upload(LONG_JOB))
    analysis = one.running_bootstrap(fit)
    doomed.kill()
    assert other.analysis(analysis)["status"] == "running"
    site.spawn("worker", worker_timeout_seconds=1)
    resumed = other.finished(analysis)
    undisturbed = one.finished(one.running_bootstrap(fit))
    assert resumed["status"] == "done"
    assert resumed["result"] == undisturbed["result"]


def test_replicas_share_blobs_in_s3(site, tmp_path, monkeypatch):
    (tmp_path / "s3").mkdir()
    with s3_bucket(tmp_path / "s3", "team") as (s3_server, variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        site.settings["blob_url"] = "s3://team/stackledger"
        one, acknowledged = site.app().in_new_project("trial"), []
        other = Service(site.app().http, "trial")
        wait_until(lambda: one.get("/readyz").is_success)
        run_pipeline(one, 1, acknowledged)
        assert_kept(other, acknowledged)

        values = scores(2, 600_000, 4)  # Large enough to be sent in parts.
        large = one.upload_files(npy(values), models=list("abcd"))
        total = other.fit(large, method="best")["objective"]
        assert total == pytest.approx(np.max(values.sum(axis=0)))
        other.erase(large)
        assert one.verification()["valid"]
        assert not list(site.data_dir.glob("blobs/*/*"))
        assert site.run("backup", tmp_path / "backup").returncode == 0

        s3_server.kill()
        assert "blob store" in refused(one.try_upload(scores(3)), 503)["detail"]
        ok(one.get("/v1/registry/pk/champion", project="trial"))
