"""Five minutes of 32 mixed clients on loopback: no server error, and no growth in memory."""

import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from benchmarks.footprint import megabytes
from benchmarks.service import running
from tests.harness import Service, ok
from tests.server.traffic import run_pipeline

CLIENTS, PIPELINES_PER_PROJECT = 32, 25
# Small, so that the caches filling up does not pass for a leak.
CACHE_BYTES = 8_000_000
seeds = count(1)


def work(api: Service, number: int, deadline: float) -> None:
    """Each client moves on to new projects, so that the work per upload stays level."""
    choices = random.Random(number)
    for turn in count():
        if turn % PIPELINES_PER_PROJECT == 0:
            api = api.in_new_project(f"load-{number}-{turn}")
        fit = run_pipeline(api, next(seeds), [], n_rows=choices.choice([20, 200, 2000]))
        if choices.random() < 0.1:
            api.finished(api.start_analysis(fit, "bootstrap", replicates=200), pause=0.5)
        reads = ["/v1/registry/pk/champion", "/v1/fits", "/v1/matrices", "/v1/ledger", "/"]
        for path in choices.choices(reads, k=10):
            api.get(path, project=api.project)
        ok(api.get(f"/v1/fits/{fit['id']}/export"))
        if time.monotonic() > deadline:
            return


def main(seconds: float = 300) -> None:
    statuses: list[int] = []
    with running(cache_bytes=CACHE_BYTES) as (_, server), ThreadPoolExecutor(CLIENTS) as pool:
        server.http.event_hooks["response"].append(lambda got: statuses.append(got.status_code))
        deadline = time.monotonic() + seconds
        clients = [pool.submit(work, server, number, deadline) for number in range(CLIENTS)]
        for _ in range(10):
            time.sleep(seconds / 10)
            print(f"{len(statuses):>7,} requests, {megabytes(server, 'VmRSS'):.0f} MB", flush=True)
        for client in clients:
            client.result()
    print("answers by status:", dict(Counter(statuses)))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
