"""The state of the caller's git checkout, as provenance. Remotes are never read."""

import subprocess
import time
from functools import lru_cache
from pathlib import Path

# A loop of fits should not start git for each, and a notebook should not keep an old commit.
_FRESH_SECONDS = 2
_STATUS = ["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no"]
_COMMIT_LINE = "# branch.oid "


def git_provenance() -> dict[str, str | bool]:
    """Empty outside a checkout, before its first commit, or without git."""
    try:
        return _read_status(Path.cwd(), time.monotonic() // _FRESH_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return {}


@lru_cache(maxsize=1)
def _read_status(folder: Path, _period: float) -> dict[str, str | bool]:
    status = subprocess.run(
        ["git", "--no-optional-locks", *_STATUS],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=5,
    )
    lines = status.stdout.decode(errors="replace").splitlines()
    commits = [line.removeprefix(_COMMIT_LINE) for line in lines if line.startswith(_COMMIT_LINE)]
    if status.returncode or commits in ([], ["(initial)"]):
        return {}
    return {"git_commit": commits[0], "git_dirty": any(line[0] != "#" for line in lines)}
