"""Storage fails under a running server, which says so and recovers without a restart."""

import subprocess

import pytest

from tests.conftest import BACKENDS
from tests.harness import LONG_JOB, Deployment, ok, refused, scores
from tests.server.peers import postgres_cluster, program
from tests.server.traffic import assert_kept, run_pipeline


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    mount = [program("mount"), "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield folder
    subprocess.run(["umount", folder], check=True)


def test_a_full_disk(small_disk, tmp_path):
    with Deployment("sqlite", tmp_path) as deployment:
        server, acknowledged = deployment.server(run_jobs=False), []
        api = server.in_new_project("trial")
        run_pipeline(api, 1, acknowledged)
        fit, test = api.fit(api.upload(scores(2))), api.upload(scores(3), "test")
        filler = small_disk / "filler"
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(9 * 2**20))

        assert "disk is full" in refused(api.try_upload(scores(4)), 507)["detail"]
        assert "score" not in refused(api.try_evaluate(fit, test), 507, "storage-full")
        refused(api.get("/readyz"), 503)
        assert_kept(api, acknowledged)

        filler.unlink()
        ok(api.get("/readyz"))
        assert api.matrix(test)["state"] == "sealed"
        assert api.evaluate(fit, test)["look"] == 1
        ok(api.try_upload(scores(4)), 201)
        assert api.verification()["valid"]


@pytest.mark.skipif("postgresql" not in BACKENDS, reason="needs STACKLEDGER_TEST_POSTGRES")
def test_postgresql_crashes_and_comes_back(tmp_path):
    with postgres_cluster() as cluster, Deployment("postgresql", tmp_path, cluster.url) as site:
        api, acknowledged = site.server().in_new_project("trial"), []
        run_pipeline(api, 1, acknowledged)
        analysis = api.running_bootstrap(api.fit(api.upload(LONG_JOB)))

        cluster.crash()
        try:
            response = api.try_upload(scores(3))
            assert "database" in refused(response, 503, "unavailable")["detail"]
            assert int(response.headers["retry-after"]) > 0
            refused(api.get("/readyz"), 503)
            ok(api.get("/healthz"))
        finally:
            cluster.start()

        ok(api.get("/readyz"))
        assert_kept(api, acknowledged)
        run_pipeline(api, 4, acknowledged)
        assert api.finished(analysis)["status"] == "done"
        assert api.verification()["valid"]


@pytest.mark.parametrize("damage", ["flipped", "cut", "missing"])
def test_a_damaged_blob_is_named_and_mended_by_the_same_upload(service, deployment, damage):
    matrix = service.upload(scores(1))
    (blob,) = (deployment.data_dir / "blobs").glob("*/*")
    data = blob.read_bytes()
    blob.unlink()
    if damage != "missing":
        blob.write_bytes(data[:-8] + (b"\1" * 8 if damage == "flipped" else b""))

    assert blob.name in refused(service.try_fit(matrix), 500, "damaged-blob")["detail"]
    assert not service.verification()["valid"]
    ok(service.try_upload(scores(1)), 200)
    service.fit(matrix)
    assert service.verification()["valid"]
