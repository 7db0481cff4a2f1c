"""Start-up, memory, and how prompt lookups stay while the server works. Linux only."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.families import distinct
from benchmarks.service import DECLARED, client_of, running, write_csv
from benchmarks.timing import report_limit
from stackledger.stacking.arrays import Floats
from tests.harness import Server, names, ok, scores

SHAPE = (1_000_000, 50)


def megabytes(server: Server, field: str) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) * 1024 / 1e6


def lookups_during(server: Server, label: str, work) -> None:
    server.register("pk", server.fit(server.upload(scores(1))))
    waits = []
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(work)
        while not job.done():
            start = time.perf_counter()
            ok(server.get("/v1/registry/pk/latest"))
            waits.append(1e3 * (time.perf_counter() - start))
            time.sleep(0.005)
        job.result()
    label = f"p99 of {len(waits)} lookups (worst {max(waits):.0f} ms), {label}"
    report_limit(label, float(np.quantile(waits, 0.99)), 100, "ms")


def large_job(kind: str, values: Floats, limit: float) -> None:
    with running() as (deployment, server), client_of(server) as client:
        path, models = deployment.folder / f"scores.{kind}", names(SHAPE[1])
        write_csv(path, values) if kind == "csv" else np.save(path, values)

        def work() -> None:
            start = time.perf_counter()
            client.fit(client.upload(path, role="stacking", models=models, **DECLARED))
            print(
                f"upload and fit of 1,000,000 x 50 from {kind}: {time.perf_counter() - start:.1f} s"
            )

        lookups_during(server, "meanwhile", work)
        report_limit("peak memory", megabytes(server, "VmHWM"), limit * values.nbytes / 1e6, "MB")
        time.sleep(2)
        print(f"memory afterwards: {megabytes(server, 'VmRSS'):.0f} MB")


def main() -> None:
    starts = []
    for _ in range(3):
        start = time.perf_counter()
        with running() as (_, server):
            ok(server.get("/readyz"))
            starts.append(time.perf_counter() - start)
    report_limit("ready, on an empty folder (median of 3)", float(np.median(starts)), 3, "s")
    with running() as (_, server):
        time.sleep(5)
        report_limit("idle memory", megabytes(server, "VmRSS"), 200, "MB")
        fit = server.fit(server.upload(scores(2, 3000, 10)))
        analysis = server.start_analysis(fit, "bootstrap", replicates=30_000)
        lookups_during(server, "during a bootstrap", lambda: server.finished(analysis))
    values = np.ascontiguousarray(distinct(np.random.default_rng(), *SHAPE))
    large_job("npy", values, 3)
    large_job("csv", values, 5)


if __name__ == "__main__":
    main()
