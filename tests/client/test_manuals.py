"""The code of docs/client.md and docs/r.md runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.client.fixtures import REMIFENTANIL, code_blocks


def test_the_python_lines(client, monkeypatch, capsys):
    monkeypatch.chdir(REMIFENTANIL)
    exec(code_blocks("client.md", "python"), {})
    assert "Better than the best single model (cmt3_lognormal)" in capsys.readouterr().out
    assert client.lookup("pk", "champion").version == 1


def test_the_shell_lines(client, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    script = ["bash", "-ec", code_blocks("client.md", "bash")]
    done = subprocess.run(script, cwd=REMIFENTANIL, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "Better than the best" in done.stdout
    assert done.stderr.startswith("would-spend-test-set: ")


def test_the_r_lines(client):
    packages = "library(httr2); library(curl); library(jsonlite); library(loo)"
    if not shutil.which("Rscript") or subprocess.call(["Rscript", "-e", packages]):
        pytest.skip("no R with httr2, curl, jsonlite and loo")
    # The page uses the default project, which other tests of this server may share.
    script = code_blocks("r.md", "r").replace("role =", f'project = "{client.project}", role =')
    printed = subprocess.check_output(["Rscript", "-"], input=script, text=True, timeout=120)
    (evaluation,) = client.evaluations()
    assert (evaluation.n_rows, evaluation.checks) == (400, ["ids", "values"])
    assert "would-spend-test-set" in printed
