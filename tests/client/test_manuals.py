"""The code of docs/client.md runs. `make test-r` runs that of docs/r.md."""

import os
import subprocess
import sys
from pathlib import Path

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
