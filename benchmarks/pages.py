"""Time and size of each page, in a small project and a large one: `python -m benchmarks.pages`."""

import io
import tempfile
from functools import partial

import numpy as np
import polars as pl

from benchmarks.population import add_fits
from benchmarks.timing import best_seconds
from tests.harness import Deployment, Server, names, ok, scores

N_MODELS = 6
# Rows in each matrix, and fits. Even the small project fills a page of a list.
SMALL, LARGE = (100, 60), (1_000_000, 100_000)


def upload(server: Server, role: str, n_rows: int, seed: int) -> dict:
    frame = pl.DataFrame(scores(seed, n_rows, N_MODELS), schema=names(N_MODELS), orient="row")
    file = io.BytesIO()
    frame.with_columns(subject=np.arange(n_rows) + seed * n_rows).write_parquet(file)
    return server.upload_files((f"{role}.parquet", file.getvalue()), role=role)


def fill(deployment: Deployment, server: Server, n_rows: int, n_fits: int) -> dict[str, str]:
    """Returns the address of each page."""
    others = add_fits(deployment, server, n_fits)
    matrix, test_set = upload(server, "stacking", n_rows, 1), upload(server, "test", n_rows, 2)
    fit = server.fit(matrix)
    server.finished(server.start_analysis(fit, "bootstrap", replicates=20))
    evaluation = server.evaluate(fit, test_set)
    server.register("weights", fit)
    cursor = ok(server.get("/v1/fits", limit=5))["next_cursor"]
    return {
        "overview": "/",
        "fit": f"/fits/{fit['id']}",
        "two fits": f"/compare?fit={fit['id']}&fit={others[0]}",
        "evaluation": f"/evaluations/{evaluation['id']}",
        "stacking set": f"/matrices/{matrix['id']}",
        "test set": f"/matrices/{test_set['id']}",
        "registry entry": "/registry/weights",
        "fits": "/fits",
        "fits, older": f"/fits?cursor={cursor}",
        "fits, filtered": "/fits?text=nightly&method=fixed",
        "matrices": "/matrices",
        "evaluations": "/evaluations",
        "ledger": "/ledger",
    }


def measure(n_rows: int, n_fits: int) -> dict[str, tuple[float, int]]:
    """Seconds and bytes."""
    with tempfile.TemporaryDirectory() as folder, Deployment("sqlite", folder) as deployment:
        server = deployment.server()
        costs = {}
        for page, address in fill(deployment, server, n_rows, n_fits).items():
            load = partial(server.send, "GET", address)
            size = len(load().raise_for_status().content)
            costs[page] = best_seconds(load, repeats=30, budget=3), size
        return costs


def main() -> None:
    sizes = (SMALL, LARGE)
    costs = [measure(*size) for size in sizes]
    print(f"{'page':<16}", *(f"{f'{rows:,} rows, {fits:,} fits':>30}" for rows, fits in sizes))
    for page in costs[0]:
        cells = (f"{cost[page][0] * 1e3:.1f} ms {cost[page][1] / 1e3:6.1f} kB" for cost in costs)
        print(f"{page:<16}", *(f"{cell:>30}" for cell in cells))


if __name__ == "__main__":
    main()
