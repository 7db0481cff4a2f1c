"""The package as users install it: outside the checkout, with no development packages."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.harness import Deployment, ok, refused
from tests.reference import ROOT
from tests.server.peers import program

SCORES = ROOT / "examples" / "data" / "remifentanil"
SOURCES = ("app", "migrations", "pyproject.toml", "README.md", ".gitignore")


def uv(*arguments, **variables):
    command = [program("uv", ROOT / ".tools" / "bin"), "--quiet", *arguments]
    subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=True)


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    folder.mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        subprocess.run([*git, *step], check=True)
    return f"git+{folder.as_uri()}"


def test_a_wheel_serves_the_main_job_and_a_git_install_keeps_its_refusals(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    environment = tmp_path / "environment"
    runtime_only = ["--frozen", "--no-dev", "--no-install-project", "--python", sys.executable]
    uv("sync", *runtime_only, UV_PROJECT_ENVIRONMENT=environment, VIRTUAL_ENV=environment)

    def serve(source):
        uv("pip", "install", "--no-deps", "--reinstall", "--python", environment, source)
        return deployment.server(command=[environment / "bin" / "stackledger"])

    with Deployment("sqlite", tmp_path) as deployment:
        api = serve(wheel(tmp_path / "dist"))
        fit = api.fit(api.upload_files(SCORES / "stacking.csv"))
        test = api.upload_files(SCORES / "test.csv", role="test")
        assert api.evaluate(fit, test)["look"] == 1
        ok(api.try_spend(test, test))
        assert api.finished(api.start_analysis(fit, "drop_model"))["status"] == "done"
        for page in ("/", f"/fits/{fit['id']}", "/docs", "/static/styles/base.css"):
            assert api.send("GET", page, follow_redirects=True).status_code == 200
        api.kill()

        api = serve(git_url(tmp_path / "repository"))
        assert ok(api.get(f"/v1/fits/{fit['id']}"))["weights"] == pytest.approx(fit["weights"])
        refused(api.try_evaluate(fit, test), 409, "test-set-spent")
