"""Runs R CMD check on this package, and then the code of docs/r.md, against a new service."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.client.fixtures import code_blocks
from tests.harness import Deployment, ok

PACKAGE = Path(__file__).resolve().parent

with TemporaryDirectory() as name, Deployment("sqlite", name) as deployment:
    folder, server = Path(name), deployment.server()
    admin = server.issue("admin")
    checked = folder / "stackledger.Rcheck"
    # An empty repository, or the check would ask CRAN for its list of packages.
    (index := folder / "src" / "contrib").mkdir(parents=True)
    (index / "PACKAGES").touch()
    (folder / "Rprofile").write_text(f'options(repos = c(CRAN = "{folder.as_uri()}"))\n')
    (folder / "guide.R").write_text(
        f'.libPaths(c("{checked}", .libPaths()))\n{code_blocks("r.md", "r")}', encoding="utf-8"
    )
    environment = deployment.environment(url=server.url, token=admin.token, test_r="true") | {
        "R_PROFILE_USER": str(folder / "Rprofile"),
        "_R_CHECK_TESTS_NLINES_": "0",
    }

    def run(*command):
        subprocess.run(command, cwd=folder, env=environment, check=True, timeout=600)

    run("R", "CMD", "build", PACKAGE)
    run("R", "CMD", "check", "--no-manual", *folder.glob("*.tar.gz"))
    if "Status: OK" not in (checked / "00check.log").read_text(encoding="utf-8"):
        sys.exit("R CMD check has warnings or notes.")
    summary = (checked / "tests" / "testthat.Rout").read_text(encoding="utf-8")
    if "| WARN 0 | SKIP 0 |" not in summary:
        sys.exit(summary)
    run("Rscript", "guide.R")
    standing = ok(admin.get("/v1/registry/theophylline/candidate"))["standing"]
    if standing["status"] != "evaluated":
        sys.exit(f"The guide did not register an evaluated stack: {standing}")
