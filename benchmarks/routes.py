"""Every kind of request at three sizes, to show whatever grows faster than its job."""

import time
from collections import defaultdict

import numpy as np

from benchmarks.families import distinct
from benchmarks.service import running, write_csv
from tests.harness import Server, Service, jsonable, names

SIZES, MODELS = (300, 30_000, 300_000), names(10)


def exercise(api: Service, folder, n_rows: int, times: dict[str, list[float]]) -> None:
    def timed(label: str, method: str, path: str, **options) -> dict:
        request = api.http.build_request(method, path, **options)
        request.headers["Authorization"] = f"Bearer {api.token}"
        start = time.perf_counter()
        response = api.http.send(request)
        times[label].append(time.perf_counter() - start)
        assert response.is_success, response.text
        return response.json() if "json" in response.headers["content-type"] else {}

    def upload(label: str, role: str, rows: slice) -> dict:
        path = write_csv(folder / "scores.csv", values[rows])
        file = {"file": path.read_bytes()}
        return timed(
            label, "POST", "/v1/matrices/files", files=file, data=declared | {"role": role}
        )

    scope = {"project": api.project}
    declared = {"unit": "observation", "scale": "log_density", **scope}
    values = distinct(np.random.default_rng(), 2 * n_rows, len(MODELS))
    table = {"models": MODELS, "values": jsonable(values[:n_rows])}
    stacking = timed(
        "upload JSON", "POST", "/v1/matrices", json=declared | table | {"role": "stacking"}
    )
    upload("repeat it as CSV", "stacking", slice(n_rows))
    test = upload("upload a CSV test set", "test", slice(n_rows, None))
    copy = upload("upload a shuffled half of that", "stacking", slice(None, n_rows, -2))
    source = {"matrix_id": stacking["id"]}
    fit = timed("fit", "POST", "/v1/fits", json=source)
    rival = timed(
        "fit pseudo-BMA+", "POST", "/v1/fits", json=source | {"method": "pseudo_bma_plus"}
    )
    pair = {"fit_id": fit["id"], "matrix_id": test["id"]}
    evaluation = timed("evaluate", "POST", "/v1/evaluations", json=pair)
    spend = {"test_sets": [test["id"]], "reason": "refit"}
    timed("spend", "POST", "/v1/fits", json={"matrix_id": copy["id"], "spend": spend})
    timed("evaluate the rest", "POST", "/v1/evaluations", json=pair | {"exclude_touched": True})
    timed("register", "POST", "/v1/registry/pk/versions", json={"fit_id": fit["id"]})
    timed("move an alias", "PUT", "/v1/registry/pk/aliases/top", json={"version": 1}, params=scope)
    of_fit, of_test = f"/v1/fits/{fit['id']}", f"/v1/matrices/{test['id']}"
    timed("reproduce", "POST", f"{of_fit}/verify")
    timed("predict", "POST", f"{of_fit}/predictions", json=table)
    for kind in ("bootstrap", "influence", "drop_model", "cross_validation"):
        start = time.perf_counter()
        assert api.finished(api.start_analysis(fit, kind), 600, 0.01)["status"] == "done"
        times[f"{kind}, to its result"].append(time.perf_counter() - start)
    reads = {
        "a fit": of_fit,
        "its lineage": f"{of_fit}/lineage",
        "its export": f"{of_fit}/export",
        "its analyses": f"{of_fit}/analyses",
        "a comparison": f"{of_fit}/comparison/{rival['id']}",
        "an evaluation": f"/v1/evaluations/{evaluation['id']}",
        "a test set": of_test,
        "its values": f"{of_test}/values",
    }
    for label, path in reads.items():
        timed(f"get {label}", "GET", path)
    lists = "matrices fits evaluations ledger ledger/verify registry registry/pk/top"
    for path in [*lists.split(), "registry/pk/versions", "registry/pk/history"]:
        timed(f"get {path}", "GET", f"/v1/{path}", params=scope)
    timed("correct a cohort", "PATCH", of_test, json={"cohort": "b", "reason": "mistake"})
    timed("erase", "DELETE", f"{of_test}/values")


def main() -> None:
    times: dict[str, list[float]] = defaultdict(list)
    server: Server
    with running() as (deployment, server):
        for number, n_rows in enumerate((SIZES[0], *SIZES)):  # The first warms the server up.
            exercise(server.in_new_project(f"size-{number}"), deployment.folder, n_rows, times)
    print(f"{'ms, at 10 models and so many rows':<36}", *(f"{size:>10,}" for size in SIZES))
    for label, (_, *seconds) in times.items():
        print(f"{label:<36}", *(f"{1e3 * each:>10.1f}" for each in seconds))


if __name__ == "__main__":
    main()
