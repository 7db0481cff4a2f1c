"""A real server on SQLite, with its token check on, and files to send to it."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from stackledger import Client
from stackledger.client import NoIdsWarning
from stackledger.stacking.arrays import Floats
from tests.harness import Deployment, Server, names

DECLARED = {"unit": "observation", "scale": "log_density"}

warnings.simplefilter("ignore", NoIdsWarning)


@contextmanager
def running(**settings: object) -> Iterator[tuple[Deployment, Server]]:
    with tempfile.TemporaryDirectory() as folder, Deployment("sqlite", folder) as deployment:
        server = deployment.server(**settings)
        server.token = server.issue("admin").token
        yield deployment, server


def client_of(server: Server, project: str | None = None) -> Client:
    return Client(server.url, token=server.token, project=project)


def write_csv(path: Path, values: Floats) -> Path:
    """With every digit, as pandas and polars write it."""
    pl.DataFrame(values, schema=names(values.shape[1]), orient="row").write_csv(path)
    return path
