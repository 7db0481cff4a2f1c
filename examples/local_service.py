"""A real `stackledger serve` on a free port of this machine, for as long as a script needs it."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stackledger.client import Client, UnavailableError

START_SECONDS = 120


@contextmanager
def local_service(data_dir: Path) -> Iterator[str]:
    """Yields the service's URL. Its log is `service.log` in `data_dir`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "stackledger", "serve", f"--port={port}"]
    # The caller's settings may name a team's database, where an example has no business.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("STACKLEDGER_")}
    data_dir.mkdir(parents=True, exist_ok=True)
    log_path = data_dir / "service.log"
    with (
        log_path.open("wb") as log,
        subprocess.Popen(
            [*command, f"--data-dir={data_dir}"], env=environment, stdout=log, stderr=log
        ) as server,
    ):
        try:
            if not _becomes_ready(url, server):
                sys.exit(f"The service did not start:\n{log_path.read_text(errors='replace')}")
            yield url
        finally:
            server.terminate()


@contextmanager
def throwaway_client() -> Iterator[Client]:
    """A client of a new service that leaves nothing behind. In real work, write `Client()`."""
    with (
        tempfile.TemporaryDirectory() as folder,
        local_service(Path(folder)) as url,
        Client(url, token="", project="default") as client,
    ):
        yield client


def _becomes_ready(url: str, server: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + START_SECONDS
    with Client(url, token="", retries=0) as client:
        while server.poll() is None and time.monotonic() < deadline:
            try:
                client.check_ready()
            except UnavailableError:
                time.sleep(0.05)
            else:
                return True
    return False
