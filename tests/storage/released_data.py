"""Writes the stored data that every later release must open.

For a release that changes the format: `python -m tests.storage.released_data NAME`, and commit the
new folder. Never rewrite an old one.
"""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from tests.harness import Deployment, ok


def exact_scores(seed):
    """From integers alone, so that every machine and NumPy gives the same bits."""
    return np.array(
        [[-pow(seed + 4 * i + j, 65537, 10**12 + 39) / 4e11 for j in range(4)] for i in range(30)]
    )


ERASED = exact_scores(4000)


def upload_stacking_set(api):
    labels = {"subjects": [f"é{i}" for i in range(30)], "attributes": {"site": ["x", "y"] * 15}}
    return api.try_upload(exact_scores(1000), name="stacking", row_weights=[1, 2] * 15, **labels)


def write(api):
    fit = api.fit(ok(upload_stacking_set(api)), name="champion", tags=["pk"])
    opened = api.upload(exact_scores(2000), "test", name="opened", subjects=range(30))
    api.upload(exact_scores(3000), "test", name="sealed")
    api.evaluate(fit, opened)
    ok(api.try_spend(api.upload(exact_scores(2000)[:10], name="part"), opened, name="refit"))
    erased = api.upload(ERASED, name="erased")
    api.fit(erased, name="on erased")
    api.erase(erased)
    api.register("pk", fit)
    ok(api.try_alias("pk", "champion", version=1, reason="first"))
    api.finished(api.start_analysis(fit, "drop_model"))


def save(write, name):
    target = Path(__file__).parent / name
    with tempfile.TemporaryDirectory() as folder, Deployment("sqlite", folder) as deployment:
        write(deployment.server())
        shutil.copytree(deployment.data_dir / "blobs", target / "blobs")
        with closing(sqlite3.connect(deployment.data_dir / "stackledger.db")) as database:
            database.execute("VACUUM INTO ?", [str(target / "stackledger.db")])


if __name__ == "__main__":
    save(write, f"released/{sys.argv[1]}")
