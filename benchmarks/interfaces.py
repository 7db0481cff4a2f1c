"""Start-up, and each command against a real server: `python -m benchmarks.interfaces`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.timing import best_seconds
from tests.harness import COMMAND, Deployment, names, scores

START_UP_SECONDS = 0.5
# Rows and models: a small study, then ten times the usual 10,000 rows.
SIZES = [(100, 5), (100_000, 20)]


class Shell:
    """Runs commands as an installed package would: with compiled modules, kept in `folder`."""

    def __init__(self, folder: Path, url: str) -> None:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("STACKLEDGER_", "PYTHONDONTWRITEBYTECODE"))
        }
        own = {"STACKLEDGER_URL": url, "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        self.environment = inherited | own

    def run(self, *command: object) -> str:
        words = list(map(str, command))
        return subprocess.check_output(words, env=self.environment, text=True)

    def timed(self, *arguments: object) -> str:
        """Timed once, since the service answers a repeat from what it has stored."""
        start = time.perf_counter()
        output = self.run(*COMMAND, *arguments)
        seconds = time.perf_counter() - start
        words = [w for w in arguments[:3] if isinstance(w, str) and not any(map(str.isdigit, w))]
        show(f"  {' '.join(word for word in words if not word.startswith('-'))}", seconds)
        return output

    def created(self, *arguments: object) -> str:
        return str(json.loads(self.timed(*arguments, "--json"))["id"])


def show(work: str, seconds: float, remark: str = "") -> None:
    print(f"{work:<52} {seconds * 1e3:>10.2f} ms{remark}", flush=True)


def start_up(shell: Shell) -> None:
    shell.run(*COMMAND, "project", "list")  # Compiles what the commands import.
    commands = {
        "import the client": [sys.executable, "-c", "from stackledger import Client"],
        "stackledger --help": [*COMMAND, "--help"],
    }
    for work, command in commands.items():
        seconds = best_seconds(partial(shell.run, *command))
        verdict = "met" if seconds < START_UP_SECONDS else "MISSED"
        show(work, seconds, f"  target {START_UP_SECONDS:g} s {verdict}")


def every_command(shell: Shell, folder: Path, n_rows: int, n_models: int) -> None:
    print(f"commands on a CSV file of {n_rows:,} x {n_models}")
    project = shell.environment["STACKLEDGER_PROJECT"] = f"rows{n_rows}"
    shell.timed("project", "create", project)

    def upload(role: str, seed: int) -> str:
        table = pl.DataFrame(scores(seed, n_rows, n_models), schema=names(n_models), orient="row")
        table.with_row_index("id", offset=(seed + 1) * n_rows).write_csv(folder / "scores.csv")
        declared = [f"--role={role}", "--unit=subject", "--scale=log_density"]
        return shell.created("upload", folder / "scores.csv", *declared)

    stacking, test, spare = upload("stacking", 0), upload("test", 1), upload("stacking", 2)
    fit, equal = shell.created("fit", stacking), shell.created("fit", stacking, "--method=equal")
    shell.timed("wait", shell.created("analyse", fit, "bootstrap", "--replicates=100"))
    for arguments in [
        ("evaluate", fit, test),
        ("predict", fit, folder / "scores.csv"),
        ("compare", fit, equal),
        ("reproduce", fit),
        ("show", fit),
        ("export", fit),
        ("list", "fits"),
        ("registry", "add", "stack", fit),
        ("registry", "alias", "stack", "champion", 1),
        *(("registry", verb, "stack") for verb in ("get", "versions", "history")),
        ("registry", "list"),
        ("registry", "unalias", "stack", "champion"),
        ("registry", "edit", "stack", "--archive"),
        ("download", stacking),
        ("correct-cohort", spare, "study2", "--reason=timing"),
        ("withdraw", spare, "--reason=timing"),
        ("ledger", "list"),
        ("ledger", "verify"),
        ("project", "list"),
    ]:
        shell.timed(*arguments)
    # Last, because a cancelled analysis finishes its current piece, which would slow the rest.
    slow = ["analyse", fit, "bootstrap", "--replicates=100000", "--no-wait", "-q"]
    shell.timed("cancel", shell.run(*COMMAND, *slow).strip())
    shell.timed("erase", stacking)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Deployment("sqlite", folder) as deployment:
        shell = Shell(Path(folder), deployment.server().url)
        start_up(shell)
        for size in SIZES:
            every_command(shell, Path(folder), *size)


if __name__ == "__main__":
    main()
