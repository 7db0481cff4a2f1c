import shutil
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from stackledger.storage.schema import metadata
from tests.harness import Deployment, ok, refused, scores
from tests.storage import released_data

RELEASES = sorted((Path(__file__).parent / "released").iterdir())


def test_migrations_build_the_schema_that_queries_expect(service, deployment):
    with deployment.engine().connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_newer_release_is_refused(service, deployment):
    with deployment.engine().begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    result = deployment.run("serve")
    assert result.returncode == 1
    assert "newer release" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_data_of_every_release_opens_verifies_and_extends(release, tmp_path):
    shutil.copytree(release, tmp_path / "data")
    with Deployment("sqlite", tmp_path) as deployment:
        api = deployment.app()
        assert api.verification()["valid"]
        fits = {fit["name"]: fit for fit in api.items("/v1/fits")}
        matrices = {matrix["name"]: matrix for matrix in api.items("/v1/matrices")}
        assert ok(api.post(f"/v1/fits/{fits['champion']['id']}/verify"))["reproduced"]
        champion = ok(api.get("/v1/registry/pk/champion"))
        assert champion["weights"] == fits["champion"]["weights"]
        assert champion["standing"]["summary"].endswith("look 1 of 1.")
        assert champion["standing"]["conclusion"] == champion["evaluations"][0]["conclusion"]
        assert champion["standing"]["conclusion"] is not None
        assert api.items(f"/v1/fits/{champion['fit_id']}/analyses")[0]["status"] == "done"

        # What was a repeat, a refusal or a known unit then is one still.
        assert ok(released_data.upload_stacking_set(api), 200)["id"] == matrices["stacking"]["id"]
        assert ok(api.try_fit(matrices["stacking"]), 200)["id"] == champion["fit_id"]
        refused(api.try_evaluate(fits["champion"], matrices["opened"]), 409, "test-set-spent")
        assert api.upload(released_data.ERASED, "test")["state"] == "spent"

        unweighted = {"confirm": {"reason": "this set has no row weights"}}
        assert api.evaluate(fits["champion"], matrices["sealed"], **unweighted)["look"] == 1
        assert api.register("pk", api.fit(api.upload(scores(99))))["version"] == 2
        assert api.verification()["valid"]
