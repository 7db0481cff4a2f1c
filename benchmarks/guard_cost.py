"""What the search for overlaps adds to an upload. Every matrix has ids and the same model names."""

import io
import time
from itertools import count

import numpy as np
import polars as pl

from benchmarks.families import distinct
from benchmarks.service import DECLARED, client_of, running
from benchmarks.timing import report_limit
from stackledger import Client
from tests.harness import names

generator, batches = np.random.default_rng(), count()


def upload_seconds(
    client: Client, role: str, n_rows: int, n_models: int, csv: bool = False
) -> float:
    values, first = distinct(generator, n_rows, n_models), next(batches) * 10**6
    frame = pl.DataFrame(values, names(n_models), orient="row").with_row_index("id", first)
    data = io.BytesIO(frame.write_csv().encode()) if csv else frame
    start = time.perf_counter()
    client.upload(data, role=role, **DECLARED)
    return time.perf_counter() - start


def slowdown(
    empty: Client, full: Client, label: str, shape: tuple[int, int], limit: float, csv: bool = False
) -> None:
    pairs = [
        [upload_seconds(c, "stacking", *shape, csv=csv) for c in (empty, full)] for _ in range(15)
    ]
    alone, among = np.median(pairs, axis=0)
    label = f"{label}: {among * 1e3:.0f} ms against {alone * 1e3:.0f} ms"
    report_limit(label, among / alone, limit, "x")


def main() -> None:
    with running() as (deployment, server):
        empty, tests, crowded = (
            client_of(server, server.in_new_project(name).project) for name in ("a", "b", "c")
        )
        for _ in range(20):
            upload_seconds(tests, "test", 20_000, 20)
        for form in ("CSV", "frame"):
            label = f"100,000 x 20 {form}, among 20 test sets of 20,000"
            slowdown(empty, tests, label, (100_000, 20), 1.25, csv=form == "CSV")

        for number in range(1000):
            upload_seconds(crowded, "stacking" if number % 50 else "test", 3000, 10)
        slowdown(empty, crowded, "3,000 x 10, among 1,000 matrices (20 test)", (3000, 10), 2)
        for state in ("warm", "just restarted"):
            seconds = upload_seconds(crowded, "test", 3000, 10)
            report_limit(f"a test upload among those 1,000, {state}", seconds, 2, "s")
            token = server.token
            server.kill()
            server = deployment.server()
            server.token = token
            crowded = client_of(server, "c")


if __name__ == "__main__":
    main()
