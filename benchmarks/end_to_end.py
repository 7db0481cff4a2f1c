"""The whole job through the service, against a local script that stores and guards nothing."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.families import distinct
from benchmarks.peers import slsqp
from benchmarks.service import DECLARED, client_of, running, write_csv
from benchmarks.timing import best_seconds, report
from stackledger import Client
from stackledger.stacking.arrays import Floats
from tests.harness import names

SHAPE, ROUNDS = (200_000, 50), 9
REPLICATES = 2000


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def upload_and_fit(client: Client, data: Floats | Path) -> None:
    models = None if isinstance(data, Path) else names(data.shape[1])
    client.fit(client.upload(data, role="stacking", models=models, **DECLARED))


def peer_seconds(work: Callable[[], object]) -> float:
    """With BLAS's threads or without, whichever suits SLSQP."""
    with threadpool_limits(1):
        alone = seconds(work)
    return min(alone, seconds(work))


def local_script(path: Path) -> None:
    slsqp(pd.read_csv(path).to_numpy())


def slsqp_bootstrap(values: Floats, generator: np.random.Generator) -> None:
    for _ in range(REPLICATES):
        slsqp(values[generator.integers(len(values), size=len(values))])


def main() -> None:
    generator = np.random.default_rng()
    with running() as (deployment, server), client_of(server) as client:
        test = distinct(generator, 20_000, SHAPE[1])
        client.upload(test, role="test", models=names(SHAPE[1]), **DECLARED)
        # Each round has new values, or it would be a repeat. SLSQP's time varies with them.
        rounds = []
        for _ in range(ROUNDS):
            values = np.ascontiguousarray(distinct(generator, *SHAPE))
            path = write_csv(deployment.folder / "scores.csv", values[::-1])
            os.sync()  # Or the service's own fsync would wait for this file.
            ours = [seconds(partial(upload_and_fit, client, data)) for data in (path, values)]
            peers = (partial(local_script, path), partial(slsqp, values))
            rounds.append([*ours, *map(peer_seconds, peers)])
        csv, array, script, solve = np.median(rounds, axis=0)
        report("200,000 x 50 CSV: upload, guard, store, fit", csv, "read_csv, SLSQP", script, 2)
        report("200,000 x 50 array: upload, guard, store, fit", array, "SLSQP", solve, 3)

        values = distinct(generator, 3000, 10)
        fit = client.fit(client.upload(values, role="stacking", models=names(10), **DECLARED))
        ours = best_seconds(partial(client.analyse, fit, "bootstrap", replicates=REPLICATES))
        theirs = peer_seconds(partial(slsqp_bootstrap, values, generator))
        report("2,000 bootstraps of 3,000 x 10, POST to result", ours, "SLSQP loop", theirs, 8)


if __name__ == "__main__":
    main()
