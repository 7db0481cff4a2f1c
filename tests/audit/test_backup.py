import threading
from itertools import count

from tests.harness import Deployment, ok, refused, scores


def test_a_backup_taken_under_writes_restores_into_either_database(backend, tmp_path):
    """The source is always SQLite, so the PostgreSQL run is the move between the two."""
    (tmp_path / "target").mkdir()
    with (
        Deployment("sqlite", tmp_path) as source,
        Deployment(backend, tmp_path / "target") as target,
    ):
        api = source.app().issue("admin").in_new_project("trial")
        test, erased = api.upload(scores(1), "test", subjects=range(30)), api.upload(scores(2))
        fit = api.fit(erased)
        api.erase(erased)
        evaluation = api.evaluate(fit, test)
        ok(api.try_spend(test, test))
        api.register("pk", fit)

        done = threading.Event()

        def keep_writing():
            for seed in count(10):
                api.fit(api.upload(scores(seed)))
                if done.wait(0.01):
                    return

        writer = threading.Thread(target=keep_writing)
        writer.start()
        backup = source.run("backup", tmp_path / "backup")
        done.set()
        writer.join()
        assert backup.returncode == 0, backup.stderr

        restore = target.run("restore", tmp_path / "backup")
        assert "trial" in restore.stdout, restore.stderr
        assert restore.returncode == 0
        restored = type(api)(target.app().http, "trial", api.token)
        assert ok(restored.get(f"/v1/evaluations/{evaluation['id']}")) == evaluation
        assert restored.items("/v1/registry/pk/versions")[0]["weights"] == fit["weights"]
        refused(restored.try_evaluate(fit, test), 409, "test-set-spent")
        assert restored.upload(scores(2), "test")["state"] == "spent"
        assert restored.verification()["valid"]
        assert "in use" in target.run("restore", tmp_path / "backup").stderr
