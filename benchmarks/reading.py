"""Reading uploads, beside pandas and NumPy: `python -m benchmarks.reading`."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.timing import best_seconds, report
from stackledger.readers import ReadLimits, ReadOptions, Source, Table, read_matrix

LIMITS = ReadLimits(max_cells=10**8, max_models=1000, max_decompressed_bytes=2**31)
# Rows, models, and the ratio to pandas.read_csv that is aimed at.
SIZES = [(100_000, 20, 1.5), (200_000, 50, None)]


def read(path: Path, models: tuple[str, ...] = ()) -> Table:
    with path.open("rb") as file:
        options = ReadOptions("observation", "log_density", models=models)
        return read_matrix([Source(path.name, file)], options, LIMITS)


def compare(path: Path, n_rows: int, n_models: int, csv_target: float | None) -> None:
    values = -np.random.default_rng().gamma(2.0, size=(n_rows, n_models))
    models = tuple(f"model{column}" for column in range(n_models))
    frame = pl.DataFrame(values, schema=models, orient="row").with_row_index("id")
    formats = [
        ("CSV", frame.write_csv, (), "pandas.read_csv", pd.read_csv, csv_target),
        ("Parquet", frame.write_parquet, (), "pandas.read_parquet", pd.read_parquet, None),
        ("Arrow", frame.write_ipc, models, "pandas.read_feather", pd.read_feather, None),
        ("npy", partial(np.save, arr=values), models, "numpy.load", np.load, None),
    ]
    for name, write, declared, peer, peer_read, target in formats:
        with path.open("wb") as file:
            write(file)
        if not np.array_equal(read(path, declared).values, values):
            raise AssertionError(f"{name} was misread")
        ours = best_seconds(partial(read, path, declared), budget=3)
        theirs = best_seconds(partial(peer_read, path), budget=3)
        report(f"read {n_rows:,} x {n_models} {name}", ours, peer, theirs, target)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            compare(Path(folder) / "scores", *size)


if __name__ == "__main__":
    main()
