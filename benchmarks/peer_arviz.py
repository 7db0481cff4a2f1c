"""Usage: peer_arviz.py METHOD FILE MODELS. Times `arviz.compare` as peer.R times its packages.

It may run under another interpreter, so it imports nothing from stackledger.
"""

import sys
import warnings
from importlib.metadata import version

import numpy as np
import xarray as xr
from arviz_stats import compare, utils
from timing import best_seconds


def as_loo_result(column: np.ndarray) -> object:
    """`compare` takes no matrix, so each column poses as the result of `loo`."""
    fields = {
        "elpd": column.sum(),
        "se": np.sqrt(len(column)) * column.std(),
        "p": 1.0,
        "n_samples": 4000,
        "n_data_points": len(column),
        "scale": "log",
        "warning": False,
        "good_k": 0.7,
        "elpd_i": xr.DataArray(column),
        "pareto_k": xr.DataArray(np.zeros(len(column))),
    }
    if hasattr(utils, "ELPDDataLOO"):
        return utils.ELPDDataLOO(**fields)
    return utils.ELPDData(kind="loo", **fields)


def time_compare(method: str, path: str, n_models: str) -> None:
    columns = np.fromfile(path).reshape(int(n_models), -1)
    results = {f"m{model}": as_loo_result(column) for model, column in enumerate(columns)}
    unrounded = {"round_to": "none"} if hasattr(utils, "ELPDDataLOO") else {}
    tables = []
    seconds = best_seconds(
        lambda: tables.append(compare(results, method=method, **unrounded)), budget=1
    )
    print(version("arviz-stats"), seconds, *tables[0]["weight"][list(results)])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    time_compare(*sys.argv[1:])
