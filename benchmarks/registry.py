"""The registry beside MLflow's: one worker each, SQLite, loopback, and one thin HTTP client.

MLflow lives in an environment of its own. Name its `mlflow` program in STACKLEDGER_MLFLOW.
"""

import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

from benchmarks.population import add_fits
from benchmarks.service import running
from benchmarks.timing import report
from tests.harness import answers, free_port, wait_until

VERSIONS, LOOKUPS, PAGES, CONNECTIONS, TURNS = 10_000, 2000, 200, 4, 10
MLFLOW = "/api/2.0/mlflow"

Call = tuple[str, str, dict[str, object] | None]


def seconds_each(port: int, token: str | None, calls: list[Call], connections: int = 1) -> float:
    headers = {"Content-Type": "application/json"}
    if token:
        headers["Authorization"] = f"Bearer {token}"

    def send(share: list[Call]) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for method, path, body in share:
                connection.request(method, path, body and json.dumps(body).encode(), headers)
                response = connection.getresponse()
                text = response.read()
                assert response.status < 300, text

    start = time.perf_counter()
    with ThreadPoolExecutor(connections) as pool:
        list(pool.map(send, [calls[first::connections] for first in range(connections)]))
    return (time.perf_counter() - start) / len(calls)


@contextmanager
def mlflow_server(program: str, folder: Path) -> Iterator[int]:
    port = free_port()
    command = [program, "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (folder / "mlflow.log").open("wb") as log:
        process = subprocess.Popen(
            command, env=os.environ | quiet, cwd=folder, stdout=log, stderr=log, process_group=0
        )
    try:
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/health"), 180, pause=0.5)
        yield port
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def main() -> None:
    if not (program := os.environ.get("STACKLEDGER_MLFLOW")):
        print("Skipped: STACKLEDGER_MLFLOW is not set.")
        return
    with running() as (deployment, server), mlflow_server(program, deployment.folder) as their_port:
        port, fits = server.http.base_url.port, add_fits(deployment, server, VERSIONS)

        def compare(
            work: str, ours: list[Call], theirs: list[Call], target: int, n: int = 1
        ) -> None:
            # In turns, so that a busy moment of the machine does not fall on one side.
            turns = [
                (
                    seconds_each(port, server.token, ours[turn::TURNS], n),
                    seconds_each(their_port, None, theirs[turn::TURNS], n),
                )
                for turn in range(TURNS)
            ]
            mine, peer = np.median(turns, axis=0)
            report(work, mine, "MLflow", peer, target)

        seconds_each(
            their_port, None, [("POST", f"{MLFLOW}/registered-models/create", {"name": "pk"})]
        )
        ours = [("POST", "/v1/registry/pk/versions", {"fit_id": fit}) for fit in fits]
        theirs = [
            ("POST", f"{MLFLOW}/model-versions/create", {"name": "pk", "source": f"s3://w/{fit}"})
            for fit in fits
        ]
        compare("registering, the first 1,000 versions", ours[:1000], theirs[:1000], 4)
        compare("registering, the next 9,000", ours[1000:], theirs[1000:], 4)

        alias = {"name": "pk", "alias": "champion", "version": "7"}
        seconds_each(their_port, None, [("POST", f"{MLFLOW}/registered-models/alias", alias)])
        server.try_alias("pk", "champion", version=7)
        ours = [("GET", "/v1/registry/pk/champion", None)] * LOOKUPS
        theirs = [
            ("GET", f"{MLFLOW}/registered-models/alias?name=pk&alias=champion", None)
        ] * LOOKUPS
        compare(f"an alias lookup, {CONNECTIONS} connections", ours, theirs, 8, CONNECTIONS)

        search = f"{MLFLOW}/model-versions/search?filter=name%3D%27pk%27&max_results=100"
        ours = [("GET", "/v1/registry/pk/versions?limit=100", None)] * PAGES
        compare("a page of 100 out of 10,000", ours, [("GET", search, None)] * PAGES, 10)


if __name__ == "__main__":
    main()
