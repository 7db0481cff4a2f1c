"""kill -9 during mixed writes. Set STACKLEDGER_TEST_CRASHES=100 for the long run."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx

from tests.harness import Service, wait_until
from tests.server.traffic import assert_kept, run_pipeline

ROUNDS = int(os.environ.get("STACKLEDGER_TEST_CRASHES", 3))
WRITERS = 4


def write_until_cut_off(api, seeds, acknowledged):
    with suppress(httpx.TransportError):
        for seed in seeds:
            run_pipeline(api, seed, acknowledged)


def crash_under_writes(server, project, seeds, pause):
    api, acknowledged = server.in_new_project(project), []
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [
            pool.submit(write_until_cut_off, api, seeds, acknowledged) for _ in range(WRITERS)
        ]
        try:
            wait_until(lambda: acknowledged)
            time.sleep(pause)
        finally:
            server.kill()
    for writer in writers:
        writer.result()
    return acknowledged


def assert_whole(api):
    """Verification holds every row and blob against the chain; the lists test the index."""
    assert api.verification()["valid"]
    entries = api.items("/v1/ledger")
    for path, action in (
        ("/v1/matrices", "matrix.uploaded"),
        ("/v1/fits", "fit.recorded"),
        ("/v1/evaluations", "evaluation.recorded"),
    ):
        recorded = [entry["concerns"] for entry in entries if entry["action"] == action]
        assert [item["id"] for item in api.items(path)] == recorded
    spends = sum(entry["action"] == "test_set.spent" for entry in entries)
    assert spends == sum(fit["spend"] is not None for fit in api.items("/v1/fits"))


def test_nothing_acknowledged_is_lost_and_nothing_is_half_written(deployment):
    pauses, seeds, everything = random.Random(1), count(), []
    server = deployment.server(run_jobs=False)
    for number in range(ROUNDS):
        project = f"crash-{number}"
        everything += crash_under_writes(server, project, seeds, pauses.uniform(0, 0.8))
        server = deployment.server(run_jobs=False)
        assert_whole(Service(server.http, project))
    assert_kept(server, everything)
